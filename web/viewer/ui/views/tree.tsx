import { useMemo, useRef } from "preact/hooks";
import { callTree, findHeaviest, type TreeNode } from "../../model/tree.ts";
import { useSession } from "../session.ts";
import { TreeTable } from "../tree_table.tsx";
import { DirectionChoice } from "./direction.tsx";

export function TreeView() {
  const { analysis, view, selected, select } = useSession();
  const { inverted, collapseRecursion } = view;
  const weighed = analysis.byFunction(collapseRecursion);
  const root = useMemo(() => callTree(weighed, inverted), [weighed, inverted]);
  // A function has many rows. One that was chosen here stays chosen; any other selection goes to the heaviest.
  const chosen = useRef<{ root: TreeNode; node: TreeNode }>(null);
  const own = chosen.current?.root === root && chosen.current.node.func === selected ? chosen.current.node : undefined;
  const target = useMemo(
    () => own ?? (selected >= 0 ? findHeaviest(root, weighed, inverted, selected) : undefined),
    [root, selected, own],
  );
  return (
    <TreeTable
      label="Call tree"
      root={root}
      target={target}
      unfolded={!inverted}
      withSelf
      tools={<DirectionChoice />}
      onSelect={(node) => {
        chosen.current = { root, node };
        select(node.func);
      }}
      onOpen={(node) => select(node.func, { tab: "callers" })}
    />
  );
}
