import { Choice } from "../controls.tsx";
import { useSession } from "../session.ts";

export function DirectionChoice() {
  const { view, update } = useSession();
  return (
    <Choice
      label="Direction"
      value={view.inverted}
      options={[
        [false, "Top-down"],
        [true, "Bottom-up"],
      ]}
      onChange={(inverted) => update({ inverted })}
    />
  );
}
