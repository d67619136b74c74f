// The builder's form. A field counts once it is left, since the relay follows each address that it is shown.

import type { JSX } from "preact";
import { type Choices, DEFAULTS } from "./snippet";

interface Props {
  choices: Choices;
  onChange: (change: Partial<Choices>) => void;
}

const VERBATIM = { autoCapitalize: "off", autoComplete: "off", spellcheck: false } as const;

export function Options({ choices, onChange }: Props): JSX.Element {
  const read = ({ target }: Event): void => {
    const { name, type, value, checked } = target as HTMLInputElement;
    onChange({ [name]: type === "checkbox" ? checked : value });
  };
  return (
    <form aria-label="Widget" onChange={read} onSubmit={(event) => event.preventDefault()}>
      <label class="labelled">
        Feeds or sites, one on each line
        <textarea name="src" rows={3} placeholder="https://example.org/feed.xml" {...VERBATIM} />
      </label>
      <label class="labelled">
        Topic, from the feeds that the relay lists
        <input name="topic" type="text" placeholder="rust webassembly" {...VERBATIM} />
      </label>
      <div class="row">
        <label class="labelled">
          Layout
          <select name="layout">
            <option value="">List</option>
            <option value="cards">Cards</option>
          </select>
        </label>
        <label class="labelled">
          Entries
          <input name="limit" type="number" min={1} max={50} defaultValue={DEFAULTS.limit} />
        </label>
      </div>
      <div class="row">
        <label class="labelled">
          Theme
          <select name="theme">
            <option value="">As the visitor's</option>
            <option value="light">Light</option>
            <option value="dark">Dark</option>
          </select>
        </label>
        <label class="labelled">
          Accent
          <input name="accent" type="color" defaultValue="#b5421a" />
        </label>
      </div>
      <label class="labelled">
        Widget token, if the relay is private
        <input name="token" type="text" {...VERBATIM} />
      </label>
      <label class="choice">
        <input name="p2p" type="checkbox" />
        Let visitors pass entries to each other
      </label>
      <p class="hint">
        {choices.p2p
          ? "Visitors then load a peer of about 150 KB, and see each other's IP addresses. Say so in your privacy notice."
          : "Visitors speak only to the relay."}
      </p>
      <button type="submit" class="button primary">
        Show it
      </button>
    </form>
  );
}
