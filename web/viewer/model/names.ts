// Shorter spellings of long C++ and Rust names. A name in any other syntax is left alone.

interface Group {
  open: number;
  close: number;
  depth: number;
}

/** Brackets that belong to an operator's name, or to an arrow, open and close nothing. */
const TOKEN = /\boperator ?(?:\(\)|<=>|->\*?|<<=?|>>=?|[<>]=?)|->|\(anonymous namespace\)|[<>()]/g;
const QUALIFIERS = /^(?: const| volatile| &&?| noexcept| \(\.[\w.]+\)| \[clone [\w.]+\])*$/;
const DEEPEST_KEPT = 3;

/** Returns the bracketed parts in the order in which they open; none if they do not balance. */
function groupsOf(name: string): Group[] {
  const groups: Group[] = [];
  const unclosed: Group[] = [];
  for (const { 0: token, index } of name.matchAll(TOKEN)) {
    if (token === "<" || token === "(") {
      const group = { open: index, close: index, depth: unclosed.length };
      groups.push(group);
      unclosed.push(group);
    } else if (token === ">" || token === ")") {
      const group = unclosed.pop();
      if (!group || name[group.open] !== (token === ">" ? "<" : "(")) return [];
      group.close = index;
    }
  }
  return unclosed.length > 0 ? [] : groups;
}

/** Splits a name before its list of parameters. The second part is empty when there is none. */
export function splitParameters(name: string): [head: string, parameters: string] {
  const list = groupsOf(name).find(
    ({ open, close, depth }) =>
      depth === 0 && open > 0 && name[open] === "(" && name[open - 1] !== " " && QUALIFIERS.test(name.slice(close + 1)),
  );
  return list ? [name.slice(0, list.open), name.slice(list.open)] : [name, ""];
}

/** Puts an ellipsis for what lies in brackets at one depth. Rust's `<T as Trait>` counts as none. */
function elide(name: string, depth: number): string {
  const groups = groupsOf(name);
  const leading = groups[0]?.open === 0 ? groups[0].close : -1;
  let short = "";
  let copied = 0;
  for (const group of groups) {
    const level = group.depth - (group.open < leading ? 1 : 0);
    // Go's receivers, as in `main.(*T).run`, and words in brackets, as in ` (.cold)`, are part of the name.
    if (level !== depth || group.close - group.open < 3 || /[. ]\($/.test(name.slice(group.open - 1, group.open + 1)))
      continue;
    short += `${name.slice(copied, group.open + 1)}…`;
    copied = group.close;
  }
  return short + name.slice(copied);
}

/** Elides the deepest brackets first until a name fits. What is left may still be longer. */
export function shorten(name: string, length: number): string {
  let [head, parameters] = name.length > length ? splitParameters(name) : [name, ""];
  const fits = () => head.length + parameters.length <= length;
  for (let depth = DEEPEST_KEPT; depth >= 0 && !fits(); depth--) {
    parameters = elide(`f${parameters}`, depth).slice(1);
    if (!fits()) head = elide(head, depth);
  }
  return head + parameters;
}

/** Ever shorter labels for a narrow box, down to the function's own name. */
export function labelsFor(name: string): string[] {
  const [head, parameters] = splitParameters(name);
  const bare = elide(head, 0);
  const returnType = parameters && bare.endsWith(">") && !/\boperator\b/.test(bare) ? /^.* (?!namespace\))/ : /^/;
  const qualified = bare.replace(returnType, "");
  const untyped = head.startsWith(bare.slice(0, bare.length - qualified.length)) ? bare.length - qualified.length : 0;
  return [...new Set([name, head.slice(untyped), qualified, qualified.replace(/^.*::(?=[\w~])/, "")])];
}

/** Returns the first label that fits, or the last one cut short. */
export function fitLabel(labels: string[], length: number): string {
  return labels.find((label) => label.length <= length) ?? `${labels[labels.length - 1].slice(0, length - 1)}…`;
}
