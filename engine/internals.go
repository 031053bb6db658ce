package engine

import (
	"cmp"

	"github.com/evalspec/evalspec/engine/internal/plan"
	"github.com/evalspec/evalspec/engine/internal/run"
	"github.com/evalspec/evalspec/engine/internal/upload"
)

// Session is for the packages of this module that are built on engine. Its type is internal, and may change in any release.
func (e *Engine) Session() (*run.Session, error) {
	s, err := e.openStore(true)
	if err != nil {
		return nil, err
	}
	return &run.Session{
		Store: s, Machine: e.machine(), Compile: e.compileOptions(Flags{}), Backend: e.options.Backend,
		OnRecord: e.options.OnRecord, OnProgress: e.options.OnProgress,
	}, nil
}

// Compiled is for the packages of this module that are built on engine. Its type is internal, and may change in any release.
func (p *Plan) Compiled() *plan.Plan { return p.compiled }

// DatasetID is the id that a server has for the plan's dataset, or "" if that came from elsewhere.
func (p *Plan) DatasetID() string { return p.datasetID }

// StoreAPI is the evaluations API of a store that is a server, and nil for a folder. It is for the packages
// of this module that are built on engine. Its type is internal, and may change in any release.
func (e *Engine) StoreAPI() (*upload.Config, error) {
	if !isURL(e.options.Store) {
		return nil, nil
	}
	config, err := upload.Resolve(e.options.Store, e.options.Getenv)
	config.Key = cmp.Or(e.options.Getenv("EVALSPEC_STORE_KEY"), config.Key)
	return &config, err
}
