// The stops that fit the filters, as far as they have been fetched, and the one that is open.

import * as api from "./api.js";

const PAGE = 50;
const AHEAD = 5;

export class Queue {
  rows = [];
  at = 0;
  /** The server's last answer: totals, counts and progress. */
  overview = null;
  hasMore = true;
  #opened = new Map();

  constructor(filters) {
    this.filters = filters;
  }

  /** Undefined once the last row is passed. */
  get current() {
    return this.rows[this.at];
  }

  /** Renews the counts, and fetches the next rows where few are left. A marked row stays, so that one can go back. */
  async refresh(wantsMore = this.rows.length - this.at <= AHEAD) {
    const start = (this.rows.at(-1)?.number ?? -1) + 1;
    this.overview = await api.review("overview", { filters: this.filters, start, limit: wantsMore ? PAGE : 0 });
    const last = this.rows.at(-1)?.number ?? -1;
    this.rows.push(...this.overview.rows.filter(({ number }) => number > last));
    this.hasMore = this.overview.has_more;
  }

  /** The current stop in full. The next is fetched meanwhile. */
  open() {
    const [current, next] = this.rows.slice(this.at, this.at + 2);
    const fetched = (row) => {
      const answer = this.#opened.get(row) ?? api.review("stop", { number: row.number, digest: row.digest });
      answer.catch(() => this.#opened.delete(row));
      return [row, answer];
    };
    this.#opened = new Map([current, next].filter(Boolean).map(fetched));
    return this.#opened.get(current);
  }

  async mark(row, mark) {
    await api.review("mark", { digest: row.digest, mark });
    for (const each of this.rows) if (each.digest === row.digest) each.mark = mark;
  }

  /** After the settings change, today's decisions do too. */
  forget() {
    this.#opened.clear();
  }
}
