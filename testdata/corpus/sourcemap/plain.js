(() => {
  // src/prices.js
  function checkpoint(rounds) {
    if (rounds === 0) console.log(new Error("checkpoint").stack);
    let sum = 0;
    for (let round = 0; round < rounds; round++) {
      sum += Math.sqrt(round) % 7;
    }
    return sum;
  }
  var applyDiscount = (rounds) => {
    const label = `gr\xF6\xDFe \u{1F600} ${rounds / 2}`.replace(/[/{]/g, "");
    return checkpoint(rounds) + label.length;
  };
  var taxRules = {
    standard(rounds) {
      return applyDiscount(rounds) + 1;
    },
    reduced: function(rounds) {
      return applyDiscount(rounds) + checkpoint(rounds * 2);
    }
  };

  // src/vendor/events.js
  function emitAll(listeners, value) {
    let total = 0;
    for (const listener of listeners) total += listener(value);
    return total;
  }

  // src/main.js
  var Basket = class {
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
  };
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
})();
//# sourceMappingURL=plain.js.map
