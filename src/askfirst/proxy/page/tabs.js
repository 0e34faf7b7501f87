// The tabs, worked by pointer or by arrow keys. The address keeps the view across a reload.

import { byId } from "./dom.js";

export function startTabs(onShow) {
  const tabs = [...document.querySelectorAll("[role=tab]")];
  const view = (tab) => tab.getAttribute("aria-controls");
  const select = (chosen) => {
    for (const tab of tabs) {
      tab.setAttribute("aria-selected", tab === chosen);
      tab.tabIndex = tab === chosen ? 0 : -1;
      byId(view(tab)).hidden = tab !== chosen;
    }
    history.replaceState(null, "", chosen === tabs[0] ? location.pathname : `#/${view(chosen)}`);
    onShow(view(chosen));
  };
  tabs.forEach((tab, index) => {
    tab.addEventListener("click", () => select(tab));
    tab.addEventListener("keydown", (event) => {
      const next = { ArrowLeft: index - 1, ArrowRight: (index + 1) % tabs.length, Home: 0, End: -1 }[event.key];
      if (next === undefined || event.altKey || event.metaKey) return;
      event.preventDefault();
      tabs.at(next).focus();
      select(tabs.at(next));
    });
  });
  select(tabs.find((tab) => location.hash === `#/${view(tab)}`) ?? tabs[0]);
}
