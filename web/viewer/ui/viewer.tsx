import type { ViewerProps } from "../props.ts";

export function Viewer({ profile, toolbar, notices, views }: ViewerProps) {
  const total = profile.weights(profile.defaultMetric).reduce((sum, weight) => sum + weight, 0);
  return (
    <main class="viewer">
      <h1>{profile.name}</h1>
      {toolbar}
      {notices}
      <p>
        {total} {profile.metrics[profile.defaultMetric].name}
      </p>
      <pre>{profile.text}</pre>
      {views?.map((view) => view.render())}
    </main>
  );
}
