package server

import (
	"net/http"
	"reflect"
	"strings"

	"github.com/evalspec/evalspec/engine/internal/store/remote"
	"github.com/evalspec/evalspec/engine/internal/studio"
)

func read[In, Out any](pattern, summary string, handle func(*call, *In) (Out, error)) route {
	method, path, _ := strings.Cut(pattern, " ")
	r := route{
		method: method, path: studio.BasePath + path, summary: summary, access: reads, status: http.StatusOK,
		request: reflect.TypeFor[In](), response: reflect.TypeFor[Out](),
	}
	list, isList := any(new(In)).(itemized)
	if isList {
		r.request = list.bodyType()
	}
	r.serve = func(c *call) (err error) {
		request := new(In)
		if !isList {
			if request, err = decode[In](c, c.body); err != nil {
				return err
			}
		}
		answer, err := handle(c, request)
		if c.done(); err != nil {
			return err
		}
		return writeJSON(c.w, c.status, answer)
	}
	return r
}

func list[In, Out any](pattern, summary string, handle func(*call, *In) (Out, error)) route {
	r := read(pattern, summary, handle)
	r.query = []string{"page", "page_size"}
	return r
}

func change[In, Out any](pattern, summary string, handle func(*call, *In) (Out, error)) route {
	r := read(pattern, summary, handle)
	r.access = writes
	return r
}

func create[In, Out any](pattern, summary string, handle func(*call, *In) (Out, error)) route {
	r := change(pattern, summary, handle)
	r.status = http.StatusCreated
	return r
}

// answering names the type of an answer that its handler encodes itself.
func answering[Out any](r route) route {
	r.response = reflect.TypeFor[Out]()
	return r
}

func storeRoute(endpoint remote.Endpoint) route {
	r := route{
		method: "POST", path: remote.BasePath + endpoint.Name, summary: "For evalspec's own use, in a binary form", access: reads, status: http.StatusOK,
		serve: func(c *call) error {
			if !endpoint.Writes || endpoint.Name == "lock" {
				c.release(c.reserved) // these last as long as the client likes
			}
			ctx, done := c.untilShutdown(c.r)
			defer done()
			return endpoint.Serve(ctx, c.catalog, c.w, c.body)
		},
	}
	if endpoint.Writes {
		r.access = writes
	}
	return r
}

// subject is what a route's permission covers.
func (r route) subject() string {
	switch {
	case strings.HasPrefix(r.path, remote.BasePath):
		return "the store"
	case strings.HasPrefix(r.path, studio.BasePath+"/datasets"):
		return "datasets"
	}
	return "offline evaluations"
}

func (s *Server) newMux(page http.Handler) *http.ServeMux {
	mux := http.NewServeMux()
	for _, route := range routes() {
		mux.HandleFunc(route.method+" "+route.path, func(w http.ResponseWriter, r *http.Request) {
			c := &call{Server: s, ctx: r.Context(), w: w, r: r, status: route.status}
			defer c.done()
			err := s.permit(r, route.access, route.subject())
			if err == nil {
				err = c.admit()
			}
			if err == nil {
				err = route.serve(c)
			}
			if err != nil {
				s.refuse(w, r, err)
			}
		})
	}
	mux.HandleFunc("/", func(w http.ResponseWriter, r *http.Request) {
		if err := s.servePage(page, w, r); err != nil {
			s.refuse(w, r, err)
		}
	})
	return mux
}

func (s *Server) servePage(page http.Handler, w http.ResponseWriter, r *http.Request) error {
	if page == nil || strings.HasPrefix(r.URL.Path+"/", "/v1/") {
		return notFound("route")
	}
	if r.Method != http.MethodGet && r.Method != http.MethodHead {
		if err := s.permit(r, writes, "through the web page"); err != nil {
			return err
		}
	}
	ctx, done := s.untilShutdown(r)
	defer done()
	page.ServeHTTP(w, r.WithContext(ctx))
	return nil
}
