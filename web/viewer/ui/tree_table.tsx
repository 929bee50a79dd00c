import type { ComponentChildren } from "preact";
import { useMemo, useState } from "preact/hooks";
import { ancestors, heaviestPath, type TreeNode, visibleRows } from "../model/tree.ts";
import { FuncName, funcColumn, moduleColumn, weightColumn } from "./cells.tsx";
import { Panel, SaveButton } from "./controls.tsx";
import { saveTable } from "./exports.ts";
import { Icon } from "./icon.tsx";
import { useSession } from "./session.ts";
import { type Column, Table } from "./table.tsx";

interface TreeTableProps {
  label: string;
  root: TreeNode;
  /** The row to start on, or to go to when it changes. Its ancestors are opened. */
  target?: TreeNode;
  /** Opens the heaviest path at the start. */
  unfolded?: boolean;
  withSelf: boolean;
  tools?: ComponentChildren;
  empty?: string;
  onSelect?(node: TreeNode): void;
  onOpen(node: TreeNode): void;
}

const INDENT = 14;
/** Deeper rows are indented no further, so that their names stay in sight, and show their depth. */
const DEEPEST_INDENT = 24;
/** Opening everything stops at this many rows, since a whole tree can have millions. */
const MOST_OPENED = 2000;

function nearestBelow(node: TreeNode): TreeNode[] {
  const found = [node];
  for (let at = 0; at < found.length && found.length < MOST_OPENED; at++) {
    for (const child of found[at].children()) found.push(child);
  }
  return found.slice(0, MOST_OPENED);
}

/** A call tree as a table whose rows open and close. */
export function TreeTable(props: TreeTableProps) {
  const session = useSession();
  const { profile } = session;
  const { label, root, target } = props;
  const state = useMemo(() => ({ open: new Set(props.unfolded ? heaviestPath(root) : []), cursor: target }), [root]);
  const [revision, setRevision] = useState(0);
  useMemo(() => {
    if (!target) return;
    state.cursor = target;
    for (const node of ancestors(target)) state.open.add(node);
  }, [state, target]);
  const rows = useMemo(() => visibleRows(root, state.open), [state, target, revision]);
  const [, setMoves] = useState(0);

  const setOpen = (nodes: TreeNode[], open: boolean) => {
    for (const node of nodes) state.open[open ? "add" : "delete"](node);
    setRevision((count) => count + 1);
  };
  const moveTo = (node: TreeNode) => {
    state.cursor = node;
    setMoves((count) => count + 1);
    props.onSelect?.(node);
  };
  const isOpen = (node: TreeNode) => (node.children().length > 0 ? state.open.has(node) : undefined);
  const onKey = (key: string, node: TreeNode) => {
    if (key === "ArrowRight" && isOpen(node)) moveTo(node.children()[0]);
    else if (key === "ArrowRight") setOpen([node], true);
    else if (key === "ArrowLeft" && isOpen(node)) setOpen([node], false);
    else if (key === "ArrowLeft") moveTo(node.parent && node.parent !== root ? node.parent : node);
    else if (key === "*") setOpen(nearestBelow(node), true);
    else if (key === ".") setOpen(heaviestPath(node), true);
    else return false;
    return true;
  };

  const funcOf = (node: TreeNode) => node.func;
  const name = funcColumn(profile, funcOf, (node) => (
    <Branch node={node} open={isOpen(node)} onToggle={() => setOpen([node], !isOpen(node))} />
  ));
  const columns: Column<TreeNode>[] = [
    weightColumn(session, "Total", (node) => node.total),
    ...(props.withSelf ? [weightColumn(session, "Self", (node: TreeNode) => node.self)] : []),
    { ...name, csv: { Depth: (node) => node.depth, ...name.csv } },
    moduleColumn(profile, funcOf),
  ];
  const tools = (
    <>
      {props.tools}
      <SaveButton kind="CSV" of={label} onClick={() => saveTable(session, label, columns, root.descendants())} />
    </>
  );
  return (
    <Panel title={label} tools={tools}>
      <Table
        label={label}
        columns={columns}
        rows={rows}
        current={state.cursor ? rows.indexOf(state.cursor) : -1}
        branch={(node) => ({ level: node.depth, open: isOpen(node) })}
        empty={props.empty}
        onSelect={moveTo}
        onOpen={props.onOpen}
        onKey={onKey}
      />
    </Panel>
  );
}

function Branch({ node, open, onToggle }: { node: TreeNode; open?: boolean; onToggle(): void }) {
  const { profile } = useSession();
  return (
    <span class="func" style={{ paddingLeft: `${INDENT * Math.min(node.depth - 1, DEEPEST_INDENT)}px` }}>
      {open === undefined ? (
        <span class="twisty" />
      ) : (
        <button
          type="button"
          class="twisty"
          tabIndex={-1}
          aria-label={open ? "Close" : "Open"}
          onClick={onToggle}
          onDblClick={(event) => event.stopPropagation()}
          onMouseDown={(event) => event.preventDefault()}
        >
          <Icon name="chevron" />
        </button>
      )}
      {node.depth - 1 > DEEPEST_INDENT && <span class="badge">depth {node.depth}</span>}
      <FuncName profile={profile} func={node.func} inlined={node.inlined} longest={72} />
    </span>
  );
}
