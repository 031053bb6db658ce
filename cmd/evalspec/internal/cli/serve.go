package cli

import (
	"cmp"
	"fmt"
	"log/slog"
	"strings"

	"github.com/spf13/cobra"

	"github.com/evalspec/evalspec/engine"
	"github.com/evalspec/evalspec/engine/server"
	"github.com/evalspec/evalspec/engine/server/web"
)

const (
	keysVariable         = "EVALSPEC_SERVE_KEYS"
	readOnlyKeysVariable = "EVALSPEC_SERVE_READ_ONLY_KEYS"
)

const serveHelp = `Serve the store: a web page for its results, and Mistral's evaluations API.

Any address but loopback needs a key. Keys are read from ` + keysVariable + ` (read and write) and
` + readOnlyKeysVariable + `, separated by commas or white space. A client sends one as a bearer
token, and a browser as the password, with any user name.`

func (a *app) serveCommand() *cobra.Command {
	var (
		format  string
		options server.Options
		limits  = map[string]*positive{}
	)
	command := &cobra.Command{
		Use:   "serve",
		Short: "Serve the results as a web page, and the evaluations API",
		Long:  serveHelp,
		Args:  cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			options.Limits = map[string]int{}
			for name, most := range limits {
				options.Limits[name] = int(*most)
			}
			if err := a.completeServerOptions(&options); err != nil {
				return err
			}
			listening := false
			err := server.Serve(command.Context(), options, func(url string) {
				listening = true
				a.announce(url, options.Store, format)
			})
			if err != nil && !listening {
				return &engine.UsageError{Err: err}
			}
			return err
		},
	}
	addFormat(command, &format, "text", "json")
	flags := command.Flags()
	flags.SortFlags = false
	flags.StringVar(&options.Listen, "listen", server.DefaultListen, "the `ADDRESS` to listen on, as host:port; port 0 takes a free one")
	flags.DurationVar(&options.HeartbeatTimeout, "heartbeat-timeout", server.DefaultHeartbeatTimeout, "cancel a running run after this much silence")
	for _, limit := range server.Limits() {
		limits[limit.Name] = new(positive(limit.Default))
		flags.Var(limits[limit.Name], "max-"+strings.ReplaceAll(limit.Name, "_", "-"), limit.AppliesTo)
	}
	return command
}

// completeServerOptions adds what does not come from serve's own flags. Keys never do, since others can read a process's arguments.
func (a *app) completeServerOptions(options *server.Options) error {
	options.Store = cmp.Or(a.store, a.Getenv("EVALSPEC_STORE"), engine.DefaultStore)
	if strings.Contains(options.Store, "://") {
		return usagef("serve needs a folder as its store, not a URL; name one with --store")
	}
	if options.HeartbeatTimeout <= 0 {
		return usagef("--heartbeat-timeout must be more than 0")
	}
	keysIn := func(variable string) []string {
		return strings.Fields(strings.ReplaceAll(a.Getenv(variable), ",", " "))
	}
	options.Keys, options.ReadOnlyKeys = keysIn(keysVariable), keysIn(readOnlyKeysVariable)
	options.Log = slog.New(slog.NewTextHandler(a.Stderr, nil))
	options.Page = web.New(a.engine, options.Log)
	return nil
}

// announce puts the URL alone on stdout, for a script that starts a server.
func (a *app) announce(url, store, format string) {
	fmt.Fprintf(a.Stderr, "Serving %s; Ctrl-C stops.\n", store)
	if format == "json" {
		_ = printJSON(a.Stdout, map[string]string{"url": url}) // the server is of use with its stdout closed
		return
	}
	fmt.Fprintln(a.Stdout, url)
}
