name: "@fiftyone-mwd/mwd"
type: plugin
version: 0.2.0
description: Find and name the animals in underwater footage
license: MIT
fiftyone:
  version: ">=1.22.1"
py_entry: plugin.py
js_bundle: panels/index.js
operators:
  - add_folder
  - score_footage
  - make_playable
  - pull_frames
  - mark_verdict
  - undo_verdicts
  - collect_tags
  - import_labels
  - import_deployments
  - edit_species
  - show_species
  - set_deployment
  - queue_review
  - search_by_example
  - map_sightings
  - suggest_species
  - spawn_negatives
  - train_model
  - evaluate_model
  - cross_validate
  - apply_threshold
  - import_detections
  - draw_audit
  - import_names
  - match_individuals
  - name_individual
  - undo_names
  - evaluate_individuals
  - export_capture_history
  - export_results
  - back_up_survey
panels:
  - mwd_survey
  - mwd_review
  - mwd_timeline
  - mwd_deployments
  - mwd_count
  - mwd_identify
