package call

import (
	"bytes"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"sync"
	"time"
)

// MaxAnswerBytes is the most that is read of a response or of a command's output.
const MaxAnswerBytes = 32 << 20

// ErrTooLarge is the error for an answer past MaxAnswerBytes.
var ErrTooLarge = fmt.Errorf("the answer is larger than %d MiB; return a URL or an id in place of a blob", MaxAnswerBytes>>20)

var client = sync.OnceValue(func() *http.Client {
	return &http.Client{
		Transport: &http.Transport{
			Proxy:               http.ProxyFromEnvironment,
			DialContext:         (&net.Dialer{Timeout: 20 * time.Second}).DialContext,
			TLSHandshakeTimeout: 20 * time.Second,
			ForceAttemptHTTP2:   true,
			MaxIdleConnsPerHost: 2048, // the default of 2 would open a connection for nearly every call
			IdleConnTimeout:     90 * time.Second,
		},
		// Any header, and the body, may hold a credential, so a redirect is followed only within the origin.
		CheckRedirect: func(next *http.Request, earlier []*http.Request) error {
			if first := earlier[0].URL; next.URL.Host != first.Host || next.URL.Scheme != first.Scheme || len(earlier) >= 10 {
				return http.ErrUseLastResponse
			}
			return nil
		},
	}
})

// Response is an HTTP response, read whole.
type Response struct {
	Status int
	Header http.Header
	Body   []byte
}

// OK reports whether the status is 2xx.
func (r *Response) OK() bool { return r.Status/100 == 2 }

// Send makes one HTTP request, for an Attempt. Any status is a Response.
func Send(request *http.Request) (*Response, error) {
	response, err := client().Do(request)
	if err != nil {
		return nil, transportFault(request.URL, err)
	}
	defer response.Body.Close()
	body, err := ReadAnswer(response.Body, response.ContentLength)
	if err != nil {
		return nil, fmt.Errorf("reading the response: %w", err)
	}
	return &Response{Status: response.StatusCode, Header: response.Header, Body: body}, nil
}

// ReadAnswer reads up to MaxAnswerBytes. A size of 0 or less is unknown.
func ReadAnswer(reader io.Reader, size int64) ([]byte, error) {
	buffer := bytes.NewBuffer(make([]byte, 0, min(max(size, 0), 1<<20)+bytes.MinRead))
	if _, err := buffer.ReadFrom(io.LimitReader(reader, MaxAnswerBytes+1)); err != nil {
		return nil, err
	}
	if buffer.Len() > MaxAnswerBytes {
		return nil, Final(ErrTooLarge)
	}
	return buffer.Bytes(), nil
}

// transportFault names only the host, since the rest of a URL may hold a secret in a spelling of its own.
func transportFault(address *url.URL, err error) error {
	if withURL, ok := errors.AsType[*url.Error](err); ok {
		err = withURL.Err
	}
	operation, isNetwork := errors.AsType[*net.OpError](err)
	_, isUntrusted := errors.AsType[*tls.CertificateVerificationError](err)
	if isUntrusted || errors.Is(err, http.ErrSchemeMismatch) || isNetwork && (operation.Op == "dial" || operation.Op == "proxyconnect") {
		return &fault{error: fmt.Errorf("cannot connect to %s: %w", address.Host, err), unreachable: true}
	}
	return fmt.Errorf("no response from %s: %w", address.Host, err)
}

// Failure is the error for a response that is not OK, with the server's explanation.
// It is retried if the status says that the trouble may pass.
func (r *Response) Failure(explanation string) error {
	message := strings.TrimSpace(fmt.Sprintf("HTTP %d %s", r.Status, http.StatusText(r.Status)))
	if target, err := url.Parse(r.Header.Get("Location")); err == nil && target.Host != "" && r.Status/100 == 3 {
		explanation = fmt.Sprintf("the redirect to %s://%s is not followed; if that address is right, put it in the spec", target.Scheme, target.Host)
	}
	if explanation != "" {
		message += ": " + explanation
	}
	err := errors.New(message)
	throttled := r.Status == http.StatusTooManyRequests
	if throttled || r.Status == http.StatusRequestTimeout || r.Status >= 500 && r.Status != http.StatusNotImplemented {
		return &fault{error: err, throttled: throttled, wait: retryAfter(r.Header)}
	}
	return Final(err)
}

func retryAfter(header http.Header) time.Duration {
	const year = 365 * 24 * 60 * 60                                                                                // in seconds; keeps a huge number from overflowing
	if milliseconds, err := strconv.ParseFloat(header.Get("Retry-After-Ms"), 64); err == nil && milliseconds > 0 { // OpenAI's finer form
		return time.Duration(min(milliseconds, year*1000) * float64(time.Millisecond))
	}
	text := header.Get("Retry-After")
	if seconds, err := strconv.ParseFloat(text, 64); err == nil && seconds > 0 {
		return time.Duration(min(seconds, year) * float64(time.Second))
	}
	until, err := http.ParseTime(text)
	if err != nil {
		return 0
	}
	// The server's clock may not agree with ours.
	if now, err := http.ParseTime(header.Get("Date")); err == nil {
		return max(until.Sub(now), 0)
	}
	return max(time.Until(until), 0)
}

// ParseURL reads the address of an endpoint. Its error does not repeat the text, which may hold a secret.
func ParseURL(text string) (*url.URL, error) {
	address, err := url.Parse(text)
	if err != nil || address.Host == "" || address.Scheme != "http" && address.Scheme != "https" {
		return nil, errors.New("the URL is not valid: it must start with http:// or https:// and a host, with special characters escaped")
	}
	return address, nil
}

// Header builds a request's headers on top of the defaults, and refuses a value that would break out of its line.
func Header(defaults, chosen map[string]string) (http.Header, error) {
	header := http.Header{"User-Agent": {"evalspec"}}
	for _, headers := range [...]map[string]string{defaults, chosen} {
		for name, text := range headers {
			text = strings.TrimSpace(text)
			if strings.ContainsFunc(text, func(r rune) bool { return r < ' ' && r != '\t' || r == 0x7f }) {
				return nil, fmt.Errorf("the header %s holds a line break or another control character", name)
			}
			header.Set(name, text)
		}
	}
	return header, nil
}

// HeaderIdentity spells headers for a Request's Identity.
func HeaderIdentity(header http.Header) []byte {
	var sorted bytes.Buffer
	_ = header.Write(&sorted) // a Buffer does not fail
	return sorted.Bytes()
}
