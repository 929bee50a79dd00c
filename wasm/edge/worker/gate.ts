// Keeps the requests inside Go few enough for its memory. The rest wait here, where they cost little.

interface Ticket {
  weight: number;
  /** When the request will have ended, even if the platform cancelled it before it could say so. */
  expires: number;
  admit(): void;
}

export class Gate {
  readonly #capacity: number;
  readonly #inside = new Set<Ticket>();
  readonly #waiting = new Set<Ticket>();

  constructor(capacity: number) {
    this.#capacity = capacity;
  }

  /** Waits for room, in order of arrival. Returns the function that gives the room back. */
  async enter(weight: number, expires: number, deadline: Promise<never>): Promise<() => void> {
    const ticket: Ticket = { weight: Math.min(weight, this.#capacity), expires, admit() {} };
    const admitted = new Promise<void>((resolve) => {
      ticket.admit = resolve;
    });
    const leave = () => {
      this.#waiting.delete(ticket);
      this.#inside.delete(ticket);
      this.#admit();
    };
    this.#waiting.add(ticket);
    this.#admit();
    try {
      await Promise.race([admitted, deadline]);
    } catch (error) {
      leave();
      throw error;
    }
    return leave;
  }

  #admit(): void {
    let room = this.#capacity;
    for (const ticket of this.#inside) {
      if (ticket.expires < Date.now()) this.#inside.delete(ticket);
      else room -= ticket.weight;
    }
    for (const ticket of this.#waiting) {
      if (ticket.weight > room) return;
      room -= ticket.weight;
      this.#waiting.delete(ticket);
      this.#inside.add(ticket);
      ticket.admit();
    }
  }
}
