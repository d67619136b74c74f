// An entry's files, as links to their publisher. Nothing is fetched until one is followed.

import type { Attachment } from "feedex-peer";
import type { JSX } from "preact";
import { duration, fileSize, host } from "../format";
import { webAddress } from "../sanitise";
import { Icon } from "./Icon";

export function Attachments({ attachments }: { attachments: Attachment[] }): JSX.Element | null {
  const linkable = attachments.filter(({ url }) => webAddress(url));
  if (linkable.length === 0) return null;
  return (
    <ul class="attachments" aria-label="Attachments">
      {linkable.map((attachment, index) => (
        <li key={index}>
          <a href={attachment.url} target="_blank" rel="noopener noreferrer">
            <Icon name="file" />
            <span class="file-name">{fileName(attachment.url)}</span>
            <span class="details">{facts(attachment)}</span>
          </a>
        </li>
      ))}
    </ul>
  );
}

function fileName(url: string): string {
  return url.match(/\/\/[^?#]*\/([^/?#]+)(?:[?#]|$)/)?.[1] ?? host(url);
}

function facts({ mimeType, duration: seconds, size }: Attachment): string {
  const facts = [mimeType, seconds && duration(seconds), size && fileSize(size)];
  return facts.filter(Boolean).join(" · ");
}
