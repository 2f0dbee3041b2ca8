from annotator.work import services
from tests.access.table import ADMIN, ANNOTATOR, Only
from tests.factories import make_video

ROUTES = {
    "work:tasks": {"GET": ANNOTATOR},
    "work:next": {"POST": ANNOTATOR},
    "work:skip": {"POST": Only(ANNOTATOR)},
    "work:plans": {"GET": ADMIN},
    "work:new": {"GET": ADMIN, "POST": ADMIN},
    "work:sample": {"GET": ADMIN, "POST": ADMIN},
    "work:plan": {"GET": ADMIN, "POST": ADMIN},
    "work:add": {"POST": ADMIN},
    "work:pause": {"POST": ADMIN},
    "work:remove": {"POST": ADMIN},
    "work:add-from-video": {"POST": ADMIN},
    "work:release": {"POST": ADMIN},
    "work:drop": {"POST": ADMIN},
}


def populate(world):
    plan = world.project.plans.create(name="Plan")
    services.add_stretches(plan, [(make_video(world.project, "planned"), 0, 100)], seconds=2)
    task = services.assign_next_task(world.users[ANNOTATOR], world.project)
    world.arguments.update(plan_id=plan.pk, stretch_id=plan.stretches.first().pk, task_id=task.pk)
    world.arguments["work:skip", "ground_truth_id"] = task.ground_truth_id
