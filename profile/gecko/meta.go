package gecko

import (
	"bytes"
	"math"
	"strings"

	"github.com/symdrop/symdrop/profile/internal/jsonscan"
	"github.com/symdrop/symdrop/symtab"
)

type meta struct {
	version, processedVersion int64
	isProcessed               bool
	startTime, interval       float64
	// cpuUnit is the unit of the threadCPUDelta column.
	cpuUnit    string
	categories []category
	// markerSchemas holds the JSON of each schema.
	markerSchemas [][]byte
	// texts holds the members that are strings, such as product and abi.
	texts map[string]string
}

type category struct {
	name, color   string
	subcategories []string
}

func (m *meta) decode(s *jsonscan.Scanner) {
	m.texts = map[string]string{}
	for key := range s.Object() {
		switch name := string(key); name {
		case "version":
			m.version = s.Int()
		case "preprocessedProfileVersion":
			m.processedVersion, m.isProcessed = s.Int(), true
		case "startTime":
			m.startTime = orElse(s.Number(), 0)
		case "interval":
			m.interval = max(orElse(s.Number(), 0), 0)
		case "categories":
			for range s.Array() {
				m.categories = append(m.categories, decodeCategory(s))
			}
		case "markerSchema":
			for range s.Array() {
				m.markerSchemas = append(m.markerSchemas, bytes.Clone(s.Raw()))
			}
		case "sampleUnits":
			for key := range s.Object() {
				if string(key) == "threadCPUDelta" {
					m.cpuUnit = s.String()
				}
			}
		default:
			if s.Peek() == '"' {
				m.texts[name] = s.String()
			}
		}
	}
}

func decodeCategory(s *jsonscan.Scanner) (c category) {
	s.CountDescription()
	for key := range s.Object() {
		switch string(key) {
		case "name":
			c.name = s.String()
		case "color":
			c.color = s.String()
		case "subcategories":
			for range s.Array() {
				c.subcategories = append(c.subcategories, s.String())
			}
		}
	}
	return c
}

// arch returns the architecture in an ABI such as "arm-eabi-gcc3".
func (m *meta) arch() string {
	name, _, _ := strings.Cut(m.texts["abi"], "-")
	return symtab.Arch(name)
}

// orElse returns value, or fallback for null.
func orElse(value, fallback float64) float64 {
	if math.IsNaN(value) {
		return fallback
	}
	return value
}
