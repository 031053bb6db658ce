//go:build integration

package report

import (
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v5"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/evalspec/evalspec/engine/enginetest"
	"github.com/evalspec/evalspec/spec/value"
)

func TestSARIFFollowsItsPublishedSchema(t *testing.T) {
	compiler := jsonschema.NewCompiler()
	compiler.AssertFormat = true
	schema, err := compiler.Compile(filepath.Join(enginetest.Need(t, enginetest.Schemas), "sarif-2.1.0-rtm.5.json"))
	require.NoError(t, err)
	all := examples(t)
	all["hostile"] = hostileReport(t)
	for name, r := range all {
		log, err := value.Decode([]byte(written(t, "sarif", r)))
		require.NoError(t, err)
		assert.NoError(t, schema.Validate(log), name)
	}
}

func TestJUnitFollowsItsPublishedSchema(t *testing.T) {
	const check = "import sys; from lxml import etree; etree.XMLSchema(file=sys.argv[1]).assertValid(etree.parse(sys.stdin.buffer))"
	all := examples(t)
	all["hostile"] = hostileReport(t)
	for name, r := range all {
		python := exec.Command(enginetest.Need(t, enginetest.Python), "-c", check, filepath.Join(enginetest.Need(t, enginetest.Schemas), "junit-10.xsd"))
		python.Stdin = strings.NewReader(written(t, "junit", r))
		output, err := python.CombinedOutput()
		assert.NoError(t, err, "%s: %s", name, output)
	}
}
