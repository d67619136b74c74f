// Starts the peer.

import init from "feedex-peer";

await init();
