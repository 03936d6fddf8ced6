// Package web serves the read-only page. Pages are rendered here, by
// html/template; a small script asks for them again and patches what changed.
package web

import (
	"bytes"
	"context"
	"embed"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"plumbline.dev/plumbline/internal/fleet"
)

//go:embed templates static
var files embed.FS

// ErrNoStack says that a Source has no such Stack.
var ErrNoStack = errors.New("no such Stack")

// Source is what the pages show.
type Source interface {
	// Version differs whenever anything else might.
	Version() int64
	Health() Health
	// Stacks are worst first, and must not be changed.
	Stacks() []fleet.Stack
	Detail(ctx context.Context, namespace, name string) (fleet.Detail, error)
}

// Health says how far what is shown can be trusted.
type Health struct {
	// Problem is why the cluster cannot be read, if it cannot.
	Problem     string
	LastContact time.Time
	// NamespacesHidden means that the user may not read Namespaces, and so their freezes.
	NamespacesHidden bool
}

// Site is what every page says of where it comes from.
type Site struct {
	Cluster string
	Scope   string
	// Command spells out a plumbline command for this cluster.
	Command func(args ...string) string
}

// page is what the layout gets.
type page struct {
	Site
	Health
	Title   string
	Content content
}

// content is what one page puts in the layout. Exactly one field is set.
type content struct {
	Fleet *fleetPage
	Stack *stackPage
	Error string
}

type server struct {
	source Source
	site   Site
}

// NewHandler serves the pages.
func NewHandler(source Source, site Site) http.Handler {
	s := &server{source: source, site: site}
	mux := http.NewServeMux()
	mux.Handle("GET /static/{file}", http.FileServerFS(files))
	mux.HandleFunc("GET /{$}", s.unlessUnchanged(s.fleet))
	mux.HandleFunc("GET /stacks/{namespace}/{name}", s.unlessUnchanged(s.stack))
	mux.HandleFunc("GET /", func(w http.ResponseWriter, _ *http.Request) {
		s.render(w, http.StatusNotFound, "Not found", content{Error: "There is no page at this address."})
	})
	return guard(mux)
}

// Serve answers on listener until ctx ends.
func Serve(ctx context.Context, listener net.Listener, handler http.Handler) error {
	server := &http.Server{Handler: handler, ReadHeaderTimeout: 10 * time.Second}
	defer context.AfterFunc(ctx, func() { _ = server.Close() })()
	if err := server.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
		return err
	}
	return nil
}

// guard stops DNS rebinding. A site that points its own name at 127.0.0.1 could
// otherwise read the page, but it cannot forge the Host header. Any port is
// fine, since a tunnel may change it.
func guard(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		header := w.Header()
		header.Set("Content-Security-Policy",
			"default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; "+
				"connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'")
		header.Set("Cross-Origin-Resource-Policy", "same-origin")
		header.Set("X-Content-Type-Options", "nosniff")
		header.Set("Referrer-Policy", "no-referrer")
		header.Set("Cache-Control", "no-store")
		host := strings.ToLower((&url.URL{Host: r.Host}).Hostname())
		if !slices.Contains([]string{"127.0.0.1", "localhost", "::1"}, host) {
			http.Error(w, "This page answers only as localhost or 127.0.0.1.", http.StatusForbidden)
			return
		}
		next.ServeHTTP(w, r)
	})
}

// unlessUnchanged makes the script's polling free while nothing happens.
func (s *server) unlessUnchanged(next http.HandlerFunc) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		tag := fmt.Sprintf(`"%d"`, s.source.Version())
		w.Header().Set("ETag", tag)
		if r.Header.Get("If-None-Match") == tag {
			w.WriteHeader(http.StatusNotModified)
			return
		}
		next(w, r)
	}
}

func (s *server) fleet(w http.ResponseWriter, r *http.Request) {
	view := newFleetPage(s.source.Stacks(), r.URL.Query())
	title := "Stacks"
	if view.Drifted > 0 {
		title = fmt.Sprintf("%d drifted", view.Drifted)
	}
	s.render(w, http.StatusOK, title, content{Fleet: view})
}

func (s *server) stack(w http.ResponseWriter, r *http.Request) {
	namespace, name := r.PathValue("namespace"), r.PathValue("name")
	switch detail, err := s.source.Detail(r.Context(), namespace, name); {
	case errors.Is(err, ErrNoStack):
		s.render(w, http.StatusNotFound, "Not found", content{
			Error: fmt.Sprintf("There is no Stack %s/%s in %s.", namespace, name, s.site.Scope),
		})
	case err != nil:
		s.render(w, http.StatusBadGateway, name, content{Error: "The Stack's checks could not be read: " + err.Error()})
	default:
		s.render(w, http.StatusOK, name+" "+strings.ToLower(stateLabel(detail.State)),
			content{Stack: newStackPage(detail, s.site)})
	}
}

func (s *server) render(w http.ResponseWriter, status int, title string, content content) {
	var body bytes.Buffer
	err := templates().ExecuteTemplate(&body, "layout.html", page{s.site, s.source.Health(), title, content})
	if err != nil {
		http.Error(w, err.Error(), http.StatusInternalServerError)
		return
	}
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	w.WriteHeader(status)
	_, _ = body.WriteTo(w)
}
