// Prints the stack on request, and otherwise keeps the processor busy.
export function checkpoint(rounds) {
  if (rounds === 0) console.log(new Error("checkpoint").stack);
  let sum = 0;
  for (let round = 0; round < rounds; round++) {
    sum += Math.sqrt(round) % 7;
  }
  return sum;
}

export const applyDiscount = (rounds) => {
  const label = `größe 😀 ${rounds / 2}`.replace(/[/{]/g, "");
  return checkpoint(rounds) + label.length;
};

export const taxRules = {
  standard(rounds) {
    return applyDiscount(rounds) + 1;
  },
  reduced: function (rounds) {
    return applyDiscount(rounds) + checkpoint(rounds * 2);
  },
};
