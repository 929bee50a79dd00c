// The time that a request has, its body's arrival and its waits included.

const seconds = 60;

export class Deadline {
  readonly time = Date.now() + seconds * 1000;
  readonly #passed: Promise<never>;
  #timer?: ReturnType<typeof setTimeout>;

  constructor() {
    // While the timer is pending, the platform does not take a request at a gate for one that hangs.
    this.#passed = new Promise((_, reject) => {
      this.#timer = setTimeout(
        () => reject(new Error(`the request took more than ${seconds} seconds`)),
        seconds * 1000,
      );
    });
    this.#passed.catch(() => {});
  }

  /** Gives the result of work, or fails when the time is up. */
  limit<T>(work: Promise<T>): Promise<T> {
    return Promise.race([this.#passed, work]);
  }

  cancel(): void {
    clearTimeout(this.#timer);
  }
}
