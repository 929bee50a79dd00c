// Shares out a fixed amount of memory. Requests for which there is no room wait here, where they cost little.

import type { Deadline } from "./deadline.ts";

interface Ticket {
  weight: number;
  /** When the request will have ended, even if the platform cancelled it before it could say so. */
  expires: number;
  admit(): void;
}

export class Gate {
  readonly #capacity: number;
  readonly #overtaking: boolean;
  readonly #inside = new Set<Ticket>();
  readonly #waiting = new Set<Ticket>();

  /** Requests enter in order of arrival or, with overtaking, as soon as they fit. */
  constructor(capacity: number, { overtaking = false } = {}) {
    this.#capacity = capacity;
    this.#overtaking = overtaking;
  }

  /** Waits for room. Returns the function that gives the room back, which may be called twice. */
  async enter(weight: number, deadline: Deadline): Promise<() => void> {
    const ticket: Ticket = { weight: Math.min(weight, this.#capacity), expires: deadline.time, admit() {} };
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
      await deadline.limit(admitted);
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
      if (ticket.weight > room && this.#overtaking) continue;
      if (ticket.weight > room) return;
      room -= ticket.weight;
      this.#waiting.delete(ticket);
      this.#inside.add(ticket);
      ticket.admit();
    }
  }
}
