package plan

import (
	"fmt"
	"regexp"
	"strings"
	"sync"

	"github.com/evalspec/evalspec/spec"
)

var (
	// metricAndNode splits accuracy/MyWorkflow::route, accuracy.route or accuracy_node_3.
	metricAndNode = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^(.+?)(?:/|::?|\.|[_-](node))(.+)$`) })
	digits        = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\d+`) })
)

// family is evaluators that differ only by a node.
type family struct {
	metric  string
	members []spec.Text
}

// perNodeFamilies groups the evaluators whose names share a metric and whose scorers are the same but for the node.
func (c *compiler) perNodeFamilies() []*family {
	var all, several []*family
	byForm := map[[2]string]*family{}
	for _, entry := range c.spec.Evaluators {
		parts := metricAndNode().FindStringSubmatch(entry.Name.Value)
		if parts == nil || entry.Value == nil || !entry.Value.Scorer.IsSet() {
			continue
		}
		node := parts[2] + parts[3]
		short := node[strings.LastIndexAny(node, ":/.")+1:]
		scorer := strings.ReplaceAll(entry.Value.Scorer.Value, node, "")
		if short != "" {
			scorer = strings.ReplaceAll(scorer, short, "")
		}
		form := [2]string{parts[1], digits().ReplaceAllString(scorer, "")}
		if byForm[form] == nil {
			byForm[form] = &family{metric: parts[1]}
			all = append(all, byForm[form])
		}
		byForm[form].members = append(byForm[form].members, entry.Name)
	}
	for _, f := range all {
		if len(f.members) > 1 {
			several = append(several, f)
		}
	}
	return several
}

func (b *builder) warnOfEvaluatorsPerNode() {
	for _, f := range b.perNodeFamilies() {
		b.found.Add(f.members[0].Node.Span().
			Warnf("evaluator-per-node", "%s evaluators differ only by a node, and each is scored on every record", count(len(f.members))).
			Hintf("%s", forEachForm(f.metric)))
	}
}

func forEachForm(metric string) string {
	return fmt.Sprintf(`write one evaluator for the metric, with the node as a dimension:
%s:
  for_each: input.expected
  dimensions: {node: item.key}
  scorer: output.nodes.exists(n, n.name == item.key && n.result == item.value)`, metric)
}
