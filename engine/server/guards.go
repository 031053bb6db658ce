package server

import (
	"cmp"
	"crypto/sha256"
	"crypto/subtle"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/evalspec/evalspec/engine/internal/store/remote"
	"github.com/evalspec/evalspec/engine/internal/studio"
)

// shortestExposedKey is the least length of a key that other machines can try to guess.
const shortestExposedKey = 16

type access int

const (
	none access = iota
	reads
	writes
)

// key is kept as a hash, so that a comparison takes the same time whatever its length.
type key struct {
	hash   [sha256.Size]byte
	access access
}

func keysOf(options Options) (keys []key, _ error) {
	for level, texts := range [][]string{reads: options.ReadOnlyKeys, writes: options.Keys} {
		for _, text := range texts {
			if text == "" || text != strings.TrimSpace(text) {
				return nil, errors.New("a key is empty, or starts or ends with white space")
			}
			if access(level) == reads && slices.Contains(options.Keys, text) {
				return nil, errors.New("a key is given as both read-only and read-write")
			}
			keys = append(keys, key{sha256.Sum256([]byte(text)), access(level)})
		}
	}
	return keys, nil
}

func isLoopback(host string) bool {
	address, err := netip.ParseAddr(host)
	return strings.EqualFold(host, "localhost") || err == nil && address.IsLoopback()
}

// listenAddress refuses an address that other machines could reach with no key, or with a guessable one.
func listenAddress(options Options) (string, error) {
	address := cmp.Or(options.Listen, DefaultListen)
	host, port, err := net.SplitHostPort(address)
	keys := slices.Concat(options.Keys, options.ReadOnlyKeys)
	switch {
	case err != nil:
		return "", fmt.Errorf("cannot listen on %q: write host:port, as in %s", address, DefaultListen)
	case strings.EqualFold(host, "localhost"):
		return net.JoinHostPort("127.0.0.1", port), nil // whatever the resolver would say
	case isLoopback(host):
	case len(keys) == 0:
		return "", fmt.Errorf("%s can be reached from other machines, so the server needs a key; give one, or listen on 127.0.0.1:%s", address, port)
	case slices.ContainsFunc(keys, func(key string) bool { return len(key) < shortestExposedKey }):
		return "", fmt.Errorf("%s can be reached from other machines, so each key needs at least %d characters", address, shortestExposedKey)
	}
	return address, nil
}

// accessOf reads a bearer key, or the password of basic authentication, which is how a browser presents one.
func (s *Server) accessOf(r *http.Request) (granted access) {
	if len(s.keys) == 0 {
		return writes
	}
	_, text, _ := r.BasicAuth()
	if scheme, token, _ := strings.Cut(r.Header.Get("Authorization"), " "); strings.EqualFold(scheme, "Bearer") {
		text = token
	}
	hash := sha256.Sum256([]byte(text))
	for _, key := range s.keys {
		if subtle.ConstantTimeCompare(hash[:], key.hash[:]) == 1 {
			granted = key.access
		}
	}
	return granted
}

// ServeHTTP applies the guards that every request passes, and routes it.
func (s *Server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	header := w.Header()
	header.Set("Server", studio.ServerName)
	if strings.HasPrefix(r.URL.Path, remote.BasePath) {
		header.Set(remote.Header, remote.Version)
	}
	header.Set("X-Content-Type-Options", "nosniff")
	header.Set("X-Frame-Options", "DENY")
	header.Set("Cross-Origin-Resource-Policy", "same-origin")
	header.Set("Referrer-Policy", "same-origin")
	header.Set("Cache-Control", "no-store")
	r.Body = http.MaxBytesReader(w, r.Body, int64(s.bodyLimit(r)))
	w = impatientWriter{w}
	switch {
	// A page that rebinds its own name to this address sends that name. With keys it gets no further, having none.
	case len(s.keys) == 0 && !isLoopback((&url.URL{Host: r.Host}).Hostname()):
		s.refuse(w, r, &refusal{http.StatusForbidden, "FORBIDDEN_HOST", "A server with no keys answers only to localhost and to loopback addresses", nil})
	case s.origins.Check(r) != nil:
		s.refuse(w, r, &refusal{http.StatusForbidden, "FORBIDDEN_ORIGIN", "Another site's page may not call this server", nil})
	case s.accessOf(r) == none:
		header.Set("WWW-Authenticate", `Basic realm="evalspec", charset="UTF-8"`)
		s.refuse(w, r, &refusal{http.StatusUnauthorized, "AUTH_UNAUTHORIZED",
			"The key is missing or unknown. Send it as a bearer token; in a browser, as the password, with any user name", nil})
	default:
		s.mux.ServeHTTP(w, r)
	}
}

// permit checks that a request's key allows what it is about to do to a subject, such as datasets.
func (s *Server) permit(r *http.Request, needed access, subject string) error {
	if s.accessOf(r) >= needed {
		return nil
	}
	return &refusal{http.StatusForbidden, "AUTH_FORBIDDEN", "The key is read-only, and lacks the permission to write " + subject + "; use a read-write key", nil}
}

// impatientWriter cuts off a client that stops reading, but not a long answer that is being read.
type impatientWriter struct{ http.ResponseWriter }

func (w impatientWriter) Write(data []byte) (int, error) {
	_ = http.NewResponseController(w.ResponseWriter).SetWriteDeadline(time.Now().Add(stallTimeout)) // a wrapped writer may have none
	return w.ResponseWriter.Write(data)
}

func (w impatientWriter) Unwrap() http.ResponseWriter { return w.ResponseWriter }
