package proc

import (
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
)

// TableBelow is Snapshot for one process's descendants. Where the kernel lists
// children, it does not have to read every process.
func TableBelow(pid int) Table {
	table := Table{}
	for queue := []int{pid}; len(queue) > 0; queue = queue[1:] {
		lists, _ := filepath.Glob(fmt.Sprintf("/proc/%d/task/*/children", queue[0]))
		if lists == nil && queue[0] == pid {
			return Snapshot()
		}
		for _, list := range lists {
			data, _ := os.ReadFile(list)
			for word := range strings.FieldsSeq(string(data)) {
				child, _ := strconv.Atoi(word)
				table[queue[0]], queue = append(table[queue[0]], child), append(queue, child)
			}
		}
	}
	return table
}
