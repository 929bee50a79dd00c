/** The parts of a path from any system, with `.` and `..` worked out. */
export function partsOf(path: string): string[] {
  const parts: string[] = [];
  for (const part of path.split(/[\\/]/)) {
    if (part === "..") parts.pop();
    else if (part !== "" && part !== ".") parts.push(part);
  }
  return parts;
}

/** The last `depth` parts of a path. */
export function tailOf(path: string, depth: number): string {
  return partsOf(path).slice(-depth).join("/");
}

/** How many trailing parts two paths have in common. */
export function sharedDepth(a: string, b: string): number {
  const [first, second] = [partsOf(a).reverse(), partsOf(b).reverse()];
  const differing = first.findIndex((part, at) => part !== second[at]);
  return differing < 0 ? first.length : differing;
}

/** How many trailing parts it takes to tell a path from each of the others. */
export function distinctDepth(path: string, paths: string[]): number {
  return paths.reduce((depth, other) => (other === path ? depth : Math.max(depth, sharedDepth(path, other) + 1)), 1);
}
