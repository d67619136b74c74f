// An Atom feed on a publisher. Like a real one it holds only its newest entries, so older ones
// roll off.

/**
 * @typedef {object} Entry
 * @property {string} title
 * @property {string} [html]
 * @property {string} [id] An entry with the id of an earlier one is an edit of it.
 * @property {string} [url]
 * @property {string} [author]
 * @property {Date} [date]
 * @property {Enclosure | Enclosure[]} [enclosure]
 * @typedef {{ url: string, type: string, size: number }} Enclosure
 */

export class Feed {
  /** @type {(Entry & { id: string, date: Date })[]} Newest first. */
  entries = [];
  #published = 0;

  /**
   * @param {import("./publisher.js").Publisher} publisher
   * @param {{ title: string, path?: string, window?: number }} options
   */
  constructor(publisher, { title, path = "/feed.xml", window = 20 }) {
    this.publisher = publisher;
    this.title = title;
    this.path = path;
    this.window = window;
    this.url = publisher.serve(path, () => this.document());
  }

  /** @param {...(string | Entry)} entries Oldest first. A string is a title. */
  publish(...entries) {
    for (const given of entries) {
      const entry = {
        id: `${++this.#published}`,
        date: new Date(),
        ...(typeof given === "string" ? { title: given } : given),
      };
      const others = this.entries.filter(({ id }) => id !== entry.id);
      this.entries = [entry, ...others].slice(0, this.window);
    }
  }

  /** @returns {Promise<unknown>} Settles when a poller shows that it has the present document. */
  polled() {
    return this.publisher.nextRequest(this.path, 304);
  }

  /** @returns {import("./publisher.js").Document} */
  document() {
    const body = `<?xml version="1.0" encoding="utf-8"?>
<feed xmlns="http://www.w3.org/2005/Atom">
  <id>${this.url}</id>
  <title>${escapeText(this.title)}</title>
  <link href="${this.publisher.url("/")}"/>
  <updated>${(this.entries[0]?.date ?? new Date(0)).toISOString()}</updated>
  ${this.entries.map(entryElement).join("\n  ")}
</feed>`;
    return { type: "application/atom+xml", body };
  }
}

/**
 * @param {string} text
 * @returns {string} `text`, fit for an element or a quoted attribute in XML or HTML.
 */
export function escapeText(text) {
  return text.replace(/[&<>"]/g, (character) => `&#${character.charCodeAt(0)};`);
}

/**
 * @param {Entry & { id: string, date: Date }} entry
 * @returns {string}
 */
function entryElement({ id, title, date, url, author, enclosure, html = "<p>Some words.</p>" }) {
  const links = [
    url && `<link href="${escapeText(url)}"/>`,
    ...[enclosure ?? []]
      .flat()
      .map(
        (it) =>
          `<link rel="enclosure" href="${escapeText(it.url)}" type="${it.type}" length="${it.size}"/>`,
      ),
  ];
  return `<entry>
    <id>urn:entry:${escapeText(id)}</id>
    <title>${escapeText(title)}</title>
    <updated>${date.toISOString()}</updated>
    ${author ? `<author><name>${escapeText(author)}</name></author>` : ""}
    ${links.filter(Boolean).join("")}
    <content type="html">${escapeText(html)}</content>
  </entry>`;
}
