// Package server puts a store behind HTTP: Mistral's evaluations API, and the store's own
// endpoints for remote runners.
package server

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"sync"
	"time"

	"golang.org/x/sync/semaphore"

	"github.com/evalspec/evalspec/engine/internal/limits"
	"github.com/evalspec/evalspec/engine/internal/store"
	"github.com/evalspec/evalspec/engine/internal/store/catalog"
)

// The values of the options that are left out.
const (
	DefaultListen           = "127.0.0.1:8750"
	DefaultHeartbeatTimeout = 5 * time.Minute
)

const (
	headerTimeout = 10 * time.Second
	// requestTimeout covers a request's headers and body, and stallTimeout each write of its answer.
	requestTimeout = 2 * time.Minute
	stallTimeout   = time.Minute
	shutdownGrace  = 10 * time.Second
)

// Options configure a server. Only Store is required.
type Options struct {
	// Store is the store's folder, which is created if need be.
	Store string
	// Listen is host:port. Any host but loopback needs a key.
	Listen string
	// Keys may read and write, and ReadOnlyKeys only read. If there is any key, every request needs one.
	Keys, ReadOnlyKeys []string
	// Limits overrides some of those that Limits lists, by name.
	Limits map[string]int
	// HeartbeatTimeout is the silence after which a running run or optimization is cancelled.
	HeartbeatTimeout time.Duration
	// Page serves every path outside /v1, behind the same guards. Its requests' contexts end at shutdown.
	Page http.Handler
	// Log gets the server's own failures; nil is slog's default.
	Log *slog.Logger
}

// Limit is a limit that Options.Limits can change.
type Limit struct {
	Name      string
	Default   int
	AppliesTo string
}

// Limits lists the limits.
func Limits() []Limit {
	var all []Limit
	for _, limit := range limits.Table {
		all = append(all, Limit{string(limit.Name), limit.Default, limit.AppliesTo})
	}
	return all
}

// Server is an http.Handler with its guards. With no keys it answers only to loopback host names.
type Server struct {
	catalog catalog.Catalog
	limits  limits.Set
	keys    []key
	log     *slog.Logger
	mux     *http.ServeMux
	origins http.CrossOriginProtection
	folder  string
	memory  *semaphore.Weighted
	// open ends when the server starts to shut down.
	open   context.Context
	stop   context.CancelFunc
	reaper sync.WaitGroup
}

// New opens the store and starts to watch heartbeats. The caller listens, and calls Close.
func New(options Options) (_ *Server, err error) {
	s := &Server{log: cmp.Or(options.Log, slog.Default()), folder: options.Store, memory: semaphore.NewWeighted(workingBytes)}
	if s.limits, err = limitsOf(options.Limits); err != nil {
		return nil, err
	}
	if s.keys, err = keysOf(options); err != nil {
		return nil, err
	}
	if options.HeartbeatTimeout < 0 {
		return nil, errors.New("the heartbeat timeout must be more than 0")
	}
	if s.catalog.SQLite, err = store.OpenDurable(options.Store); err != nil {
		return nil, err
	}
	s.open, s.stop = context.WithCancel(context.Background())
	s.mux = s.newMux(options.Page)
	s.reaper.Go(func() { s.watchHeartbeats(cmp.Or(options.HeartbeatTimeout, DefaultHeartbeatTimeout)) })
	return s, nil
}

func limitsOf(overrides map[string]int) (limits.Set, error) {
	set := limits.Defaults()
	for name, most := range overrides {
		if _, known := set[limits.Name(name)]; !known {
			return nil, fmt.Errorf("there is no limit called %q", name)
		}
		if most < 1 {
			return nil, fmt.Errorf("the limit %s must be at least 1", name)
		}
		set[limits.Name(name)] = most
	}
	return set, nil
}

// Close ends the requests that would never end, and releases the store.
func (s *Server) Close() error {
	s.stop()
	s.reaper.Wait()
	return s.catalog.Close()
}

// untilShutdown gives a request that may stay open a context that a shutdown ends.
func (s *Server) untilShutdown(r *http.Request) (context.Context, func()) {
	ctx, cancel := context.WithCancel(r.Context())
	forget := context.AfterFunc(s.open, cancel)
	return ctx, func() { forget(); cancel() }
}

// Serve listens, calls ready with the server's URL, and serves until ctx ends.
// It then finishes the requests in progress and returns nil.
func Serve(ctx context.Context, options Options, ready func(url string)) error {
	address, err := listenAddress(options)
	if err != nil {
		return err
	}
	listener, err := net.Listen("tcp", address)
	if err != nil {
		return fmt.Errorf("%w; choose another address with --listen", err)
	}
	defer listener.Close()
	s, err := New(options)
	if err != nil {
		return err
	}
	web := s.httpServer()
	failed := make(chan error, 1)
	go func() { failed <- web.Serve(listener) }()
	ready("http://" + listener.Addr().String())
	select {
	case err = <-failed:
	case <-ctx.Done():
	}
	s.stop()
	grace, cancel := context.WithTimeout(context.Background(), shutdownGrace)
	defer cancel()
	if web.Shutdown(grace) != nil {
		web.Close()
	}
	return errors.Join(err, s.Close())
}

func (s *Server) httpServer() *http.Server {
	return &http.Server{
		Handler: s, ReadHeaderTimeout: headerTimeout, ReadTimeout: requestTimeout, IdleTimeout: requestTimeout,
		MaxHeaderBytes: 64 << 10, ErrorLog: slog.NewLogLogger(s.log.Handler(), slog.LevelError),
	}
}
