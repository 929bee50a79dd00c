package gecko

import "github.com/symdrop/symdrop/profile/internal/jsonscan"

func (d *document) decodeSlab(s *jsonscan.Scanner) column { s.Skip(); return nil }
