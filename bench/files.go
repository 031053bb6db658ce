//go:build unix

package main

import (
	"bufio"
	_ "embed"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"

	"github.com/evalspec/evalspec/spec/value"
)

var (
	//go:embed recorded.yaml
	recordedSpec string
	//go:embed chat.yaml
	chatSpec string
	//go:embed peer.py
	peerScript []byte
)

type record struct {
	ID       string `json:"id"`
	Question string `json:"question"`
	Total    string `json:"total"`
	Reply    string `json:"reply,omitempty"`
}

func (w workload) writeFiles(dir string) error {
	spec := recordedSpec
	if w.concurrency > 0 {
		spec = fmt.Sprintf("%s  concurrency: %d\n", chatSpec, w.concurrency)
	}
	file, err := os.Create(filepath.Join(dir, "data.jsonl"))
	if err != nil {
		return err
	}
	out, random := bufio.NewWriter(file), rand.New(rand.NewPCG(1, 1))
	for i := range w.records {
		total := 1000 + random.IntN(90_000)
		r := record{ID: fmt.Sprint("order-", i), Question: fmt.Sprintf("Confirm order %d, whose total is %d", i, total), Total: fmt.Sprint(total)}
		if w.concurrency == 0 {
			r.Reply = reply(random, total)
		}
		line, _ := value.Marshal(r) // strings always encode
		_, _ = out.Write(append(line, '\n'))
	}
	return errors.Join(out.Flush(), file.Close(),
		os.WriteFile(filepath.Join(dir, "eval.yaml"), []byte(spec), 0o666), os.WriteFile(filepath.Join(dir, "peer.py"), peerScript, 0o666))
}

var vocabulary = strings.Fields("we have packed your order and it will leave our depot once the courier has room for all of its boxes")

// reply is about 1 KB of text, different each time, which every scorer sometimes passes and sometimes fails.
func reply(random *rand.Rand, total int) string {
	if random.IntN(25) == 0 {
		return fmt.Sprintf(" %d\n", total)
	}
	oneOf := func(choices ...string) string { return choices[random.IntN(len(choices))] }
	words := make([]string, 180+random.IntN(70))
	for i := range words {
		words[i] = oneOf(vocabulary...)
	}
	date := fmt.Sprintf("2027-%02d-%02d", 1+random.IntN(12), 1+random.IntN(28))
	for _, word := range []string{oneOf("Thanks", "THANKS", "cheers"), oneOf(date, "soon"), oneOf("unfortunately", "happily", "gladly")} {
		words[random.IntN(len(words))] = word
	}
	return fmt.Sprintf("%s %s\n%s\nThe total is %d.", oneOf("Hello,", "Hello,", "Hey"), strings.Join(words, " "),
		oneOf(`{"status": "packed", "boxes": [1, 2]}`, `{"status": "packed", "boxes": [1,`), total+random.IntN(4)/3)
}
