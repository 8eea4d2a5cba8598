for (const experiment of document.querySelectorAll(".experiment")) {
  const slider = experiment.querySelector("input");
  const frames = [...experiment.querySelectorAll("[data-step]")];
  slider.addEventListener("input", () => {
    const chosen = frames[slider.valueAsNumber];
    for (const frame of frames) frame.hidden = frame !== chosen;
    experiment.querySelector("output").value = slider.ariaValueText = chosen.dataset.step;
  });
}
