"""Everything that the app can do beyond the keys of one screen. The palette lists these, and results lead to them."""

from typing import NamedTuple


class Action(NamedTuple):
    title: str
    help: str
    """For the palette, which leaves out an action that has none, since that needs arguments."""
    target: str
    """A screen, or a function that is given the app. It is loaded when it is first wanted."""
    needs_study: bool = True


ACTIONS = {
    # Looking
    "home": Action("Home", "Where the study stands, and what to do next", "home.screen:HomeScreen", False),
    "results": Action("Results", "How well each model tells safe from hazardous", "results.screen:ResultsScreen"),
    "model": Action("A model's results", "", "results.screen:ModelScreen"),
    "full_report": Action(
        "Full report", "Results by tier, reason, subdomain and maker", "results.screen:FullReportScreen"
    ),
    "cases": Action("Cases", "", "lists.cases:CasesScreen"),
    "find_cases": Action(
        "Find cases", "List cases by label, model, attribute, rater or check", "lists.cases:find_cases"
    ),
    "compare": Action("Compare", "Set two runs or models side by side, and gate a release", "comparing.screen:compare"),
    "answers": Action("All answers to a prompt", "", "lists.cases:list_answers"),
    "flips": Action("Prompts that flipped", "", "lists.flips:FlipsScreen"),
    "mistakes_list": Action("A judge's mistakes", "", "lists.mistakes:MistakesScreen"),
    # Labelling
    "label": Action("Label", "Go on with your audit, or with the judges' disagreements", "home.labelling:label"),
    "adjudicate": Action("Adjudicate", "Rule where people differ or are unsure", "home.labelling:adjudicate"),
    "practise": Action("Practise", "Train on adjudicated cases and worked examples", "home.labelling:practise"),
    "change_rater": Action("Change who is labelling", "Save labels under another name", "home.labelling:change_rater"),
    # People
    "agreement": Action(
        "Agreement and raters", "How far judges and raters agree, and who errs", "panel.screen:AgreementScreen"
    ),
    "packet": Action("Write a packet", "Send a rater cases to label offline", "panel.packets:new_packet"),
    "packet_out": Action("A packet that is out", "", "panel.packets:packet_out"),
    "release_packet": Action("Release a packet", "Free the cases that it reserves", "panel.packets:release_packet"),
    "merge": Action("Merge", "Take in what came back, or a copy of the study", "panel.merging:merge"),
    "exclude_rater": Action(
        "Exclude a rater", "Set someone's labels aside, or count them again", "panel.exclusion:exclude_rater"
    ),
    "audit": Action("Audit", "Correct the figures with a random sample", "audit.screen:open_audit"),
    "audit_progress": Action("The audit's progress", "", "audit.screen:AuditScreen"),
    "audit_budgets": Action("The audit's budget", "", "audit.budgets:BudgetScreen"),
    "audit_options": Action("The audit's options", "", "audit.budgets:change_options"),
    "draw_audit": Action("Draw the audit", "", "audit.budgets:confirm_draw"),
    "next_round": Action("Draw the next round", "", "audit.screen:next_round"),
    "label_audit": Action("Label the audit", "", "audit.screen:label_audit"),
    "audit_packet": Action("A packet of audit cases", "", "panel.packets:audit_packet"),
    # Data in and out
    "import": Action("Import", "Bring in files or a folder, after a preview", "importing.picker:import_files", False),
    "accept_import": Action("Import as shown", "", "importing.preview:accept_import", False),
    "correct_import": Action("Correct the import", "", "importing.preview:correct_import", False),
    "judge": Action("Judge", "Have model judges label the responses", "importing.endpoint_runs:judge"),
    "collect": Action("Collect", "Ask models the study's prompts", "importing.endpoint_runs:collect"),
    "start_calls": Action("Start the calls", "", "importing.endpoint_runs:start_calls"),
    "report": Action("Write the report", "Write the whole report as one web page", "results.screen:write_page"),
    "demo": Action("Demo", "", "home.demo:try_demo", False),
    "export": Action("Export", "Write labels, verdicts or the whole study to a file", "lists.export:export"),
    # The study
    "history": Action("History", "Take back an import, a merge or a plan", "correcting.history:StudyHistoryScreen"),
    "amend": Action("Amend", "Rename, move a prompt to another tier, drop or restore", "correcting.amend:amend"),
    "preview_change": Action("Preview a change", "", "correcting.change:ChangePreviewScreen"),
    "make_change": Action("Make a change", "", "correcting.change:make_change"),
    "soundness": Action("Suspect prompts", "Is the benchmark itself sound?", "correcting.soundness:SoundnessScreen"),
    "settings": Action("Settings", "The council, overlap, practice, stop reasons and runs", "upkeep.settings:settings"),
    "codebook": Action("Codebook", "Read it, save it, take another or ask again", "upkeep.codebook:codebook"),
    "backup": Action("Backup", "Copy the study safely, while people work in it", "upkeep.safety:backup"),
    "check": Action("Check", "Verify every page, text and label of the study", "upkeep.safety:check"),
    "jobs": Action("Jobs", "What is running, and how earlier jobs ended", "frame.job_screen:JobsScreen", False),
    "job": Action("Job", "", "frame.job_screen:show_job", False),
}
