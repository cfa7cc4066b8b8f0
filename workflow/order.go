package workflow

import (
	"fmt"
	"slices"
	"strings"
)

// Order lists the indexes of needs, each after those that it needs and otherwise as they come. Its error names a cycle by the items' titles.
func Order(needs [][]int, title func(int) string) (order []int, err error) {
	placed := make([]bool, len(needs))
	var path []int
	var visit func(i int)
	visit = func(i int) {
		if placed[i] || err != nil {
			return
		}
		if at := slices.Index(path, i); at >= 0 {
			var names []string
			for _, item := range append(path[at:], i) {
				names = append(names, fmt.Sprintf("%q", title(item)))
			}
			err = fmt.Errorf("there is a cycle: %s", strings.Join(names, " needs "))
			return
		}
		path = append(path, i)
		for _, other := range needs[i] {
			visit(other)
		}
		path, placed[i], order = path[:len(path)-1], true, append(order, i)
	}
	for i := range needs {
		visit(i)
	}
	return order, err
}
