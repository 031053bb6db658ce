package stats

import (
	"math"

	"github.com/evalspec/evalspec/engine/result"
)

const histogramBins = 12

// histogram counts numbers in constant space. A bin's width is a power of two, so that widening
// merges whole bins and the outcome depends only on the numbers, not on their order.
type histogram struct {
	// scale is one over the width, and 0 before the first number. first is the place of counts[0] on that scale.
	scale, first float64
	low, high    float64
	counts       [histogramBins]int
}

func (h *histogram) add(x float64) {
	if h.scale == 0 {
		h.scale, h.low, h.high = 0x1p40, x, x
		h.widen()
	} else if x < h.low || x > h.high {
		h.low, h.high = min(h.low, x), max(h.high, x)
		h.widen()
	}
	h.counts[h.slot(x*h.scale)]++
}

func (h *histogram) slot(place float64) int {
	return min(max(int(math.Floor(place)-h.first), 0), histogramBins-1)
}

func (h *histogram) widen() {
	old := *h
	for max(-h.low, h.high)*h.scale > 0x1p50 || math.Floor(h.high*h.scale)-math.Floor(h.low*h.scale) >= histogramBins {
		h.scale /= 2
	}
	h.first, h.counts = math.Floor(h.low*h.scale), [histogramBins]int{}
	for i, count := range old.counts {
		if count > 0 {
			h.counts[h.slot((old.first+float64(i))*(h.scale/old.scale))] += count
		}
	}
}

func (h *histogram) bins() []result.Bin {
	if h.low == h.high {
		return []result.Bin{{From: h.low, To: h.high, Count: h.counts[0]}}
	}
	edge := func(i int) float64 { return min(max((h.first+float64(i))/h.scale, -math.MaxFloat64), math.MaxFloat64) }
	bins := make([]result.Bin, h.slot(h.high*h.scale)+1)
	for i := range bins {
		bins[i] = result.Bin{From: edge(i), To: edge(i + 1), Count: h.counts[i]}
	}
	return bins
}
