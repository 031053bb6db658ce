//go:build unix

package main

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"regexp"
	"time"
)

var totalInQuestion = regexp.MustCompile(`total is \d+`)

// startModel serves chat completions on loopback, each after the same delay.
func startModel(latency time.Duration) *httptest.Server {
	return httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		request, _ := io.ReadAll(r.Body) // a broken request gets a wrong answer, which the means show
		time.Sleep(latency)
		w.Header().Set("Content-Type", "application/json")
		fmt.Fprintf(w, `{"id":"1","object":"chat.completion","created":1,"model":"mock","usage":{"prompt_tokens":9,"completion_tokens":5,"total_tokens":14},`+
			`"choices":[{"index":0,"finish_reason":"stop","message":{"role":"assistant","content":"Hello, the %s."}}]}`, totalInQuestion.Find(request))
	}))
}
