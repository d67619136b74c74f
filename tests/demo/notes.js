// The demo's slowest feed: short essays on how feeds travel, which come round in turn.

const ESSAYS = [
  {
    title: "The politest answer on the web is 304",
    html: `<p>Most requests for a feed learn nothing, because most feeds have not changed since
      they were last asked. HTTP has a short way to say so.</p>
      <pre><code>GET /notes.xml HTTP/1.1\nIf-None-Match: "a41f"\n\nHTTP/1.1 304 Not Modified</code></pre>
      <p>The asker quotes the tag of the copy that it has, and the publisher sends no body. Better
      still is not to ask: one relay can poll on behalf of every reader that it serves.</p>`,
  },
  {
    title: "Why a feed forgets",
    html: `<p>A feed is a window, not an archive. It holds the newest few entries, and each new one
      pushes an old one out.</p>
      <p>A reader who is away for longer than the window lasts never learns what went by. So
      someone has to stay awake and keep what passes, and then the reader can ask for everything
      since the last entry that they saw.</p>`,
  },
  {
    title: "Believe the signature, not the messenger",
    html: `<p>Any stranger can open a tab, so an entry that comes from another reader proves
      nothing by arriving.</p>
      <blockquote><p>The question is never who brought it, but who signed it.</p></blockquote>
      <p>The relay signs what it fetches. A browser checks that signature before it stores or
      passes on a single byte, so a messenger can delay the news but cannot change it.</p>`,
  },
  {
    title: "Offer first, send second",
    html: `<p>Gossip is sturdy because it is redundant, and wasteful for the same reason. The cure
      is to repeat only the cheap part.</p>
      <ol><li>Tell a neighbour the name of what you have.</li>
      <li>Wait to hear whether it is wanted.</li><li>Only then send it.</li></ol>
      <p>The name may arrive five times. The body arrives once.</p>`,
  },
];

/** @type {import("./site.js").Column} */
export const notes = {
  title: "Notes on Feeds",
  path: "/notes.xml",
  about: "Short essays on how feeds travel, one every quarter of an hour.",
  seconds: 900,
  window: ESSAYS.length,
  write: (slot) => ESSAYS[slot % ESSAYS.length],
};
