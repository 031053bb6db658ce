package optimize

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/evalspec/evalspec/engine/internal/call"
	"github.com/evalspec/evalspec/engine/internal/model"
	"github.com/evalspec/evalspec/engine/internal/plan"
	"github.com/evalspec/evalspec/engine/internal/task"
	"github.com/evalspec/evalspec/spec/value"
)

// mutatorPolicy tries again after a failure. Writing a prompt takes a model longer than answering one.
var mutatorPolicy = call.Policy{Timeout: 5 * time.Minute, Attempts: 3}

// asker puts a request to a mutator of any kind.
type asker func(ctx context.Context, turn int, request Request) (answer, error)

func askFunc(mutator Mutator) asker {
	return func(ctx context.Context, _ int, request Request) (answer, error) {
		proposal, err := mutator(ctx, request)
		if err != nil {
			return answer{}, err
		}
		return answerOf(value.From(proposal)), nil
	}
}

func askCommand(program *task.Program) asker {
	return func(ctx context.Context, _ int, request Request) (answer, error) {
		input, err := value.From(request)
		if err != nil {
			return answer{}, err
		}
		reply, err := program.Call(ctx, call.Terms{Policy: mutatorPolicy}, input)
		return readReply(reply), err
	}
}

func askModel(m *model.Model, options *plan.Optimize) asker {
	terms := call.Terms{Policy: mutatorPolicy}
	terms.Policy.Cache = true
	return func(ctx context.Context, turn int, request Request) (answer, error) {
		terms.Repeat.Generation = turn
		reply, err := m.Chat(ctx, terms, model.Chat{
			Messages: messagesFor(request), Schema: proposalSchema(options.Tune), Seed: new(int64(uint16(options.Seed))),
			MaxTokens: new(int64(roomToThink + value.SizeBound(request.Params))),
		})
		if reply.Call.Truncated {
			return answer{Unreadable: "the reply was too long, and was cut off"}, err
		}
		return readReply(reply), err
	}
}

// roomToThink is the tokens that a reply may use beyond the length of the params.
const roomToThink = 4096

func readReply(reply call.Answer) answer {
	return answerOf(model.JSON(func(any) error { return nil })(reply))
}

func answerOf(reply any, err error) answer {
	fields, _ := reply.(map[string]any)
	params, hasParams := fields["params"].(map[string]any)
	if err == nil && !hasParams {
		err = errors.New(`the reply is not an object of the form {"params": {...}, "hypothesis": "..."}`)
	}
	if err != nil {
		return answer{Unreadable: err.Error()}
	}
	hypothesis, _ := fields["hypothesis"].(string)
	return answer{Proposal: Proposal{params, hypothesis}}
}

// proposalSchema has the hypothesis first, so that a model thinks before it writes.
func proposalSchema(tune []Tunable) []byte {
	properties, required := map[string]any{}, []any{}
	for _, t := range tune {
		kind := t.Type
		if kind == plan.TunesText || kind == plan.TunesTemplate {
			kind = "string"
		}
		properties[t.Name], required = map[string]any{"type": kind}, append(required, t.Name)
	}
	params, _ := value.Encode(map[string]any{"type": "object", "properties": properties, "required": required, "additionalProperties": false}) // it has no number
	return fmt.Appendf(nil, `{"type":"object","properties":{"hypothesis":{"type":"string"},"params":%s},`+
		`"required":["hypothesis","params"],"additionalProperties":false}`, params)
}
