package msvc

import "strings"

// conversion stands for "operator T" until the signature has given T.
const conversion = "operator cast"

// The codes after "?", "?_" and "?__" run from 0 to 9 and then from A to Z.
const (
	plainOperators = className + ";~" + className + "; new; delete;=;>>;<<;!;==;!=;" +
		"[]; cast;->;*;++;--;-;+;&;->*;/;%;<;<=;>;>=;,;();~;^;|;&&;||;*=;+=;-="
	underscoredOperators = "/=;%=;>>=;<<=;&=;|=;^=;`vftable';`vbtable';`vcall';" +
		"`typeof';`local static guard';;`vbase dtor';`vector deleting dtor';`default ctor closure';`scalar deleting dtor';" +
		"`vector ctor iterator';`vector dtor iterator';`vector vbase ctor iterator';`virtual displacement map';" +
		"`eh vector ctor iterator';`eh vector dtor iterator';`eh vector vbase ctor iterator';`copy ctor closure';;;;" +
		"`local vftable';`local vftable ctor closure'; new[]; delete[];;;;"
)

// operator reads the code of an operator or of a function that the compiler wrote.
func (p *parser) operator() string {
	table := plainOperators
	switch {
	case p.take("__K"):
		return `operator ""` + p.identifier()
	case p.take("__L"):
		return "operator co_await"
	case p.take("__M"):
		return "operator<=>"
	case p.take("_"):
		table = underscoredOperators
	}
	position := strings.IndexByte("0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ", p.next())
	if position < 0 {
		return p.fail()
	}
	switch text := strings.Split(table, ";")[position]; {
	case text == "":
		return p.fail()
	case text[0] == '`', strings.HasSuffix(text, className):
		return text
	default:
		return "operator" + text
	}
}
