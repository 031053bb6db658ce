package engine

import (
	"github.com/evalspec/evalspec/engine/internal/plan"
	"github.com/evalspec/evalspec/engine/internal/run"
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
