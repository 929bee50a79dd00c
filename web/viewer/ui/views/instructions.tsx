import { useEffect, useMemo, useState } from "preact/hooks";
import type { Annotation } from "../../../api/symdrop.d.ts";
import { chosenCall } from "../../model/crash.ts";
import { funcName, holderOf, moduleOf } from "../../model/funcs.ts";
import { pieceKeys, piecesOf } from "../../model/instructions.ts";
import { homeLabel } from "../../model/marks.ts";
import { shorten } from "../../model/names.ts";
import { Empty } from "../controls.tsx";
import { InstructionPanes } from "../instruction_panes.tsx";
import { subjectOf, useSession } from "../session.ts";
import type { Sources } from "../sources.ts";

const MOST_LISTED = 300;
const LONGEST_NAME = 80;

/** The instructions of a piece, or why the engine gave none. Undefined while it is at work. */
function useAnnotation(piece: number): Annotation | string | undefined {
  const { props, profile } = useSession();
  const [read, setRead] = useState<{ asked: object; answer: Annotation | string }>();
  const asked = useMemo(() => ({}), [profile, piece]);
  useEffect(() => {
    if (piece === 0 || props.isPreview) return;
    let wanted = true;
    const show = (answer: Annotation | string) => wanted && setRead({ asked, answer });
    props.readInstructions?.(piece).then(
      ([annotation]) => show(annotation ?? "The function is not in the profile any more."),
      (error: Error) => show(error.message),
    );
    return () => {
      wanted = false;
    };
  }, [asked]);
  return read?.asked === asked ? read.answer : undefined;
}

export function InstructionsView({ sources }: { sources: Sources }) {
  const session = useSession();
  const { props, profile, analysis, view, select, share } = session;
  const func = subjectOf(session);
  const [chosen, setChosen] = useState<{ profile: object; func: number; frame: number }>();
  const pieces = useMemo(() => piecesOf(analysis, func), [analysis, func]);
  // The line that was selected on arrival picks the piece. Lines that are selected here must not.
  const first = useMemo(() => (view.place && piecesOf(analysis, func, view.place)[0]) ?? pieces[0], [pieces]);
  const call = profile.crash && chosenCall(profile, view.call);
  const crashed = call && profile.sites.func[call.site] === func ? call.frame : 0;
  const frame = chosen?.profile === profile && chosen.func === func ? chosen.frame : crashed || (first?.key ?? 0);
  const piece = pieceKeys(profile)[frame];
  const annotation = useAnnotation(piece);

  if (!props.readInstructions) {
    return (
      <Empty title="A saved report holds no machine code">
        <p>
          To see instructions, drop this report on the symdrop page with the binary and its debug file, or give them all
          to <code>symdrop annotate</code>.
        </p>
      </Empty>
    );
  }
  const holder = (frame: number) => holderOf(profile, profile.frames.site[frame]);
  const label = (id: number) => [shorten(funcName(profile, id), LONGEST_NAME), homeLabel(profile, id)].join(" ");
  const open = (frame: number) => {
    setChosen({ profile, func: holder(frame), frame });
    select(holder(frame));
  };
  const { order, self } = analysis.functions();
  const pickers = (
    <>
      <select
        class="field"
        aria-label="Function"
        value={func}
        onChange={(event) => select(Number(event.currentTarget.value))}
      >
        {[...new Set([...order.slice(0, MOST_LISTED), func])].map((id) => (
          <option key={id} value={id}>
            {label(id)} · {!profile.crash && `self ${share(self[id])} · `}
            {moduleOf(profile, id).name}
          </option>
        ))}
      </select>
      {pieces.length > 1 && (
        <select
          class="field"
          aria-label="Copy or part of the function"
          value={piece}
          onChange={(event) => setChosen({ profile, func, frame: Number(event.currentTarget.value) })}
        >
          {pieces.slice(0, MOST_LISTED).map(({ key, weight }, rank) => (
            <option key={key} value={key}>
              {rank + 1} of {pieces.length} · {share(weight)} ·{" "}
              {holder(key) === func ? "its own code" : `inlined in ${label(holder(key))}`}
            </option>
          ))}
        </select>
      )}
    </>
  );
  const isListed = typeof annotation === "object" && annotation.instructions.length > 0;
  const problem = typeof annotation === "object" ? annotation.problem : annotation;
  return (
    <div class="code-view" aria-busy={piece !== 0 && annotation === undefined}>
      <div class="panel-head pickers">{pickers}</div>
      {isListed ? (
        <InstructionPanes
          key={piece}
          {...{ annotation, piece, func, sources }}
          startAt={frame === crashed ? crashed : 0}
          onOpen={open}
        />
      ) : (
        <Empty title={piece === 0 || problem ? "No instructions can be shown" : "Reading the instructions…"}>
          <p role="status">{piece === 0 ? "These samples lie in no function. Choose another." : problem}</p>
        </Empty>
      )}
    </div>
  );
}
