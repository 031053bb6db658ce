package call

import (
	"net/http"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
)

func TestAWaitInMillisecondsOutranksOneInSeconds(t *testing.T) {
	assert.Equal(t, 250*time.Millisecond, retryAfter(http.Header{"Retry-After-Ms": {"250"}, "Retry-After": {"1"}}))
	assert.Equal(t, time.Second, retryAfter(http.Header{"Retry-After-Ms": {"soon"}, "Retry-After": {"1"}}))
}
