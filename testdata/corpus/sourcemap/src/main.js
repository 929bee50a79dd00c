import { applyDiscount, checkpoint, taxRules } from "./prices.js";
import { emitAll } from "./vendor/events.js";

class Basket {
  constructor(rounds) {
    this.rounds = rounds;
    this.base = checkpoint(rounds);
  }

  get weight() {
    return taxRules.reduced(this.rounds) + 1;
  }

  totalPrice() {
    return this.base + this.weight + taxRules.standard(this.rounds);
  }
}

function onOrder(rounds) {
  return new Basket(rounds).totalPrice() + 1;
}

function processOrders(rounds) {
  const alias = onOrder;
  return alias(rounds) + emitAll([onOrder, (value) => applyDiscount(value) + 2], rounds);
}

function runShop(rounds) {
  let total = 0;
  for (let day = 0; day <= rounds / 1e5; day++) total += processOrders(rounds);
  return total;
}

globalThis.takings = runShop(Number(globalThis.process?.argv[2] ?? 3e5));
