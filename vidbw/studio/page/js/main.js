// Start the page, and keep the place in the address so that a reload comes back to it.

import { get } from "./api.js";
import { choose, chooser, openClip } from "./chooser.js";
import { topBar, workspace } from "./layout.js";
import { notices } from "./notices.js";
import { accompany } from "./player.js";
import { motionPicture } from "./preview.js";
import { help } from "./shortcuts.js";
import { fit, stageScene } from "./stage.js";
import { state, update, watch } from "./state.js";
import { heldTool, openTab, tabs } from "./tabs.js";
import { resume } from "./tasks.js";

const PLACE_DELAY_MS = 150; // Browsers limit how often the address may change.

const place = new URLSearchParams(location.hash.slice(1));
let isBuilt = false;
let placeTimer;

stageScene(() => ({
  paint: openTab().paint,
  tool: (point) => openTab().handle?.(point) || heldTool(),
}));
accompany(motionPicture, () => openTab().previewed());

watch(
  () => [state.clip],
  () => {
    if (!isBuilt) document.body.append(...workspace());
    isBuilt = true;
    document.title = `${state.clip.name} · vidbw studio`;
    fit();
  },
);

watch(
  () => [state.clip, state.tab, state.command, state.frame],
  () => {
    const { clip, tab, command, frame } = state;
    const address = `#${new URLSearchParams({ clip: clip.path, tab, command, frame })}`;
    clearTimeout(placeTimer);
    placeTimer = setTimeout(() => history.replaceState(null, "", address), PLACE_DELAY_MS);
  },
);

document.body.append(topBar(), notices, chooser, help);
update({
  about: await get("about"),
  tab: tabs.find(({ name }) => name === place.get("tab"))?.name ?? "look",
  command: place.get("command") === "track" ? "track" : "stylize",
});
resume("job");
const clip = place.get("clip") ?? state.about.first;
await (clip ? openClip(clip, Number.parseInt(place.get("frame"), 10) || 0) : choose());
