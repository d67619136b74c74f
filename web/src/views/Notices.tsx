// Failures that belong to no one view: a store that cannot write, an action that went wrong.

import type { JSX } from "preact";
import { useFailure, useReader, useStatus } from "../live";

export function Notices(): JSX.Element {
  const live = useReader();
  const { storageError } = useStatus();
  const failure = useFailure();
  return (
    <div class="notices">
      {storageError && (
        <p class="problem" role="alert">
          {storageError}
        </p>
      )}
      {failure && (
        <p class="problem" role="alert">
          <span>{failure}</span>
          <button type="button" class="button" onClick={() => live.setFailure(undefined)}>
            Dismiss
          </button>
        </p>
      )}
    </div>
  );
}
