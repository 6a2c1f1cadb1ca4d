// Templates. A value put into one becomes text or an attribute, never markup.
// A line break in a template is not a space, so a sentence must stay on one line.

import htm from "htm";
import { h } from "preact";

export const html = htm.bind(h);
