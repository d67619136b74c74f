// The operator's page.

import { render } from "preact";
import { Dashboard } from "./Dashboard";
import "./operator.css";

render(<Dashboard />, document.getElementById("root") ?? document.body);
