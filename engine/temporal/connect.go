package temporal

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"

	"go.temporal.io/api/enums/v1"
	"go.temporal.io/api/serviceerror"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/contrib/envconfig"
	"go.temporal.io/sdk/log"
)

// Dial connects to a server, with the namespace, TLS settings and API key of the TEMPORAL_* variables and
// temporal.toml. An empty address is theirs too. The logger gets what the SDK and the activities have to say.
func Dial(ctx context.Context, address string, logger *slog.Logger) (client.Client, error) {
	c, _, err := dial(ctx, place{Address: address}, logger)
	return c, err
}

// place is where a run was sent. It is kept with the run, for resume.
type place struct {
	Address   string `json:"address"`
	Namespace string `json:"namespace"`
	// TaskQueue is empty if the client had a worker of its own.
	TaskQueue string `json:"task_queue,omitempty"`
}

// dial fills in what the place leaves open.
func dial(ctx context.Context, at place, logger *slog.Logger) (client.Client, place, error) {
	options, err := envconfig.LoadDefaultClientOptions()
	if err != nil {
		return nil, at, fmt.Errorf("cannot read Temporal's settings: %w", err)
	}
	at.Address, at.Namespace = cmp.Or(at.Address, options.HostPort, client.DefaultHostPort), cmp.Or(at.Namespace, options.Namespace, client.DefaultNamespace)
	options.HostPort, options.Namespace, options.Logger = at.Address, at.Namespace, log.NewStructuredLogger(logger)
	c, err := client.DialContext(ctx, options)
	if err != nil {
		return nil, at, fmt.Errorf("cannot reach Temporal at %s; give the server as HOST:PORT, and check that it is running: %w", at.Address, err)
	}
	return c, at, nil
}

func isRunning(ctx context.Context, c client.Client, workflowID string) (bool, error) {
	described, err := c.DescribeWorkflow(ctx, workflowID, "")
	if _, absent := errors.AsType[*serviceerror.NotFound](err); absent {
		return false, nil
	}
	return err == nil && described.Status == enums.WORKFLOW_EXECUTION_STATUS_RUNNING, err
}

func hasWorkers(ctx context.Context, c client.Client, queue string) (bool, error) {
	described, err := c.DescribeTaskQueue(ctx, queue, enums.TASK_QUEUE_TYPE_WORKFLOW)
	return len(described.GetPollers()) > 0, err
}
