export function Brand() {
  return (
    <h1 class="page-brand">
      <span class="page-logo" />
      symdrop
    </h1>
  );
}
