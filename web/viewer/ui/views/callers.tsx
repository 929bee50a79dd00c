import { useMemo } from "preact/hooks";
import { refTo } from "../../model/funcs.ts";
import { neighbours } from "../../model/neighbours.ts";
import type { TreeNode } from "../../model/tree.ts";
import { FuncName } from "../cells.tsx";
import { subjectOf, useSession } from "../session.ts";
import { TreeTable } from "../tree_table.tsx";

/** One function between all that calls it and all that it calls. */
export function CallersView() {
  const session = useSession();
  const { profile, analysis, update, weight, share } = session;
  const func = subjectOf(session);
  const { callers, callees } = useMemo(() => neighbours(analysis.byFunction(), func), [analysis, func]);
  const goTo = (node: TreeNode) => update({ selected: refTo(profile, node.func), place: null }, false);
  return (
    <div class="split even">
      <TreeTable
        label="Callers"
        root={callers}
        unfolded
        withSelf={false}
        onOpen={goTo}
        empty="Nothing that is shown calls it."
      />
      <div class="subject">
        <FuncName profile={profile} func={func} />
        <span class="muted">
          total {weight(callees.total)} ({share(callees.total)}), self {weight(analysis.functions().self[func])}
        </span>
      </div>
      <TreeTable label="Callees" root={callees} withSelf onOpen={goTo} empty="It calls nothing that is shown." />
    </div>
  );
}
