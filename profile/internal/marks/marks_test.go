package marks

import (
	"fmt"
	"slices"
	"strings"
	"testing"
)

func TestLinesAreSplitAsSscanfReadsThem(t *testing.T) {
	whole := fmt.Sprintf(functionLine, "", `operator"" _x [or a]`, "é\xff\\", "a\nb", true)
	lines := []string{fmt.Sprintf(functionLine, "m", "f", "f", "", false), strings.Replace(whole, "\n", "\r\n", 1)}
	for end := range len(whole) + 1 {
		lines = append(lines, whole[:end])
	}
	for _, line := range lines {
		want, wantFlag := make([]string, 4), false
		_, err := fmt.Sscanf(line, functionLine, &want[0], &want[1], &want[2], &want[3], &wantFlag)
		kind, texts, flag := splitLine(line)
		if err != nil && texts != nil || err == nil && (kind != "function" || !slices.Equal(texts, want) || flag != wantFlag) {
			t.Errorf("%q gave %q %q %t; Sscanf gives %q %t, %v", line, kind, texts, flag, want, wantFlag, err)
		}
	}
}
