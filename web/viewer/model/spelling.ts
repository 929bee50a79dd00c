// Compilers and exports spell one function's name in several ways. This file finds what the spellings share,
// as profile/internal/analyze/spelling.go does. The tests of both run testdata/pairing.json.

/** Drops what a compiler adds to a copy of a function, such as `.constprop.0`, which varies by build. */
export function withoutCloneSuffix(name: string): string {
  return name.replace(/(?: \(\.[\w.]+\)| \[clone [\w.]+\]|\.(?:constprop|isra|part|llvm|lto_priv)\.\d+)+$/, "");
}

/**
 * Undoes what an export with only names adds to one: the folded functions, and a namesake's home.
 * Folded stacks also write a colon for a semicolon.
 */
export function splitLabel(label: string): [name: string, home: string] {
  const own = label.replace(/ \[or .*\]$/s, "");
  const [, name = own, home = ""] = own.endsWith("]") ? (/^(.*?) \[in (.*)\]$/s.exec(own) ?? []) : [];
  return [name.replaceAll(";", ":"), home];
}

/** The position after the bracket that closes the one at `start`, or the name's length. */
function pastGroup(name: string, start: number): number {
  const [open, close] = [name[start], ")>}"["(<{".indexOf(name[start])]];
  for (let at = start, depth = 0; at < name.length; at++) {
    if (name[at] === open) depth++;
    else if (name[at] === close && --depth === 0) return at + 1;
  }
  return name.length;
}

/**
 * Puts `$` for each lambda in a name. `style` has the first character of each one's spelling: LLVM's demangler writes
 * GCC's as `'lambda0'(int)`, GNU's as `{lambda(int)#2}` and GCC's debug information as `<lambda(int)>`. Clang's is `$_1`.
 */
export function withoutLambdas(name: string): [plain: string, style: string] {
  let [plain, style, copied] = ["", "", 0];
  for (const { 0: start, index } of name.matchAll(/'lambda\d*'\(|[{<]lambda\(|\$_\d+/g)) {
    if (index < copied) continue;
    plain += `${name.slice(copied, index)}$`;
    style += start[0];
    const end = index + start.length;
    copied = start[0] === "$" ? end : pastGroup(name, start[0] === "'" ? end - 1 : index);
  }
  return [plain + name.slice(copied), style];
}

/**
 * A C++ function's name with its template arguments, and without its scope, result and parameters. `isBare` says that
 * there was no more, as in GCC's debug information for a local function that was always inlined.
 */
export function ownName(spelled: string): [own: string, isBare: boolean] {
  const name = spelled.replace(/\(anonymous namespace\)::|\{anonymous\}::/g, "");
  let [start, called] = [0, ""];
  for (let at = 0; at < name.length; ) {
    if (at === start && name.startsWith("operator", at)) {
      at += /^operator(?:\(\)|[<>=!+\-*/%&|^~[\],]*)/.exec(name.slice(at))?.[0].length ?? 1;
    } else if (name[at] === "(" || name[at] === "<") {
      if (name[at] === "(") called = name.slice(start, at);
      at = pastGroup(name, at);
    } else if (": ".includes(name[at++])) start = at;
  }
  const own = called || name.slice(start);
  const open = own.indexOf("<");
  return [open > 0 ? own.slice(0, open) + plainArguments(own.slice(open)) : own, called === "" && start === 0];
}

/** First come the default arguments, which GCC's debug information leaves out. */
const ARGUMENT_TOKEN = /, std::(?:allocator|char_traits|less|hash|equal_to|default_delete)<|[\w:]+|./gs;

/**
 * Spells template arguments so that `long unsigned int` equals `unsigned long`, and 64 equals 64u.
 * It drops the parameters of the functions that they name, in which debug information keeps typedefs.
 */
function plainArguments(text: string): string {
  let [plain, skipped] = ["", 0];
  const words: string[] = [];
  for (const { 0: token, index } of text.matchAll(ARGUMENT_TOKEN)) {
    if (index < skipped || token === " " || token === "int") continue;
    if (token === "(" || token.startsWith(", ")) skipped = pastGroup(text, index + token.length - 1);
    else if ("<>,".includes(token)) plain += words.splice(0).sort().join(" ") + token;
    else words.push(/^\d/.test(token) ? token.replace(/[ul]+$/, "") : token);
  }
  return plain;
}
