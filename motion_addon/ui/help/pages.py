"""The text of the Help buttons. `python3 scripts/dev.py manual` writes it from the manual."""

# ruff: noqa: E501, RUF001, RUF100
# fmt: off

from typing import NamedTuple


class Page(NamedTuple):
    about: list[str]
    task: str
    steps: list[str]
    tips: list[str]


PAGES = {
    "Curve": Page(
        about=[
            "Makes a Bezier curve from positions or objects. The curve follows the objects when they move.",
            "The result is a real Bezier curve object, and each kind below converts to it exactly. If two or more objects are selected, the button uses them as the points, in name order. Otherwise it makes empties.",
        ],
        task="Send an object along a path",
        steps=[
            "Deselect everything, and click Curve in the Motion tab. You get a curve with an empty at each point.",
            "Drag the empties to shape the curve.",
            "Go to the frame on which the trip should start.",
            "Select your object, Shift-click the curve, and click Follow Path.",
            "Play. The object arrives as the scene ends. Lower Duration to make it faster.",
        ],
        tips=[
        ],
    ),
    "Follow Path": Page(
        about=[
            "Sends objects along a curve.",
            "Your objects travel along the first spline of any Bezier, NURBS or poly curve. The curve may be scaled, animated, hooked or cyclic. Its tilt rolls the objects. A curve whose controls never move is read once, and bakes about as quickly as one without controls.",
        ],
        task="Send an object along a path",
        steps=[
            "Deselect everything, and click Curve in the Motion tab. You get a curve with an empty at each point.",
            "Drag the empties to shape the curve.",
            "Go to the frame on which the trip should start.",
            "Select your object, Shift-click the curve, and click Follow Path.",
            "Play. The object arrives as the scene ends. Lower Duration to make it faster.",
        ],
        tips=[
        ],
    ),
    "Hose": Page(
        about=[
            "A hose runs from an anchor to a target. It is an armature with a skinned, UV-mapped mesh. Each segment is one deforming bone, and the bones are in order from the anchor to the target.",
        ],
        task="Hang a rope between two objects",
        steps=[
            "Select the object that the rope starts at, and any meshes that it should lie on. Then Shift-click the object that it ends at. In Pose Mode, you can select two bones instead.",
            "In the Motion tab, click Rope.",
            "Set Length and Radius.",
            "To let the rope lie on more things, open Collisions. Switch on Floor, or pick objects under Colliders.",
            "Animate either end, and play. The rope swings along.",
        ],
        tips=[
            "Of more than two selected objects, empties are taken as the ends first, then the active object, and then the one farthest from the other end. The remaining meshes become colliders. With a curve selected, only a mesh near one of its ends holds the rope.",
            "An empty is made for any end that the hose needs and you did not select. For Rope and Snake, a selected curve becomes the starting shape.",
        ],
    ),
    "Spring": Page(
        about=[
            "A spring makes something lag behind its animation and overshoot it. The animation may come from keys, the NLA, a parent, constraints or drivers. Your keys stay as they are.",
        ],
        task="Make a tail swing",
        steps=[
            "Select an animated armature, and enter Pose Mode.",
            "Select the tail's first bone. The spring takes the chain from there to its tip, or to a fork. For other bones, select them all, or switch off Whole Chain in the redo panel.",
            "In the Motion tab, click Spring.",
            "In the On Active Object panel, click Presets and choose Tail.",
            "Play. Raise Duration for a slower swing, or Bounce for a longer wobble.",
        ],
        tips=[
            "To spring a whole object, select it in Object Mode and click Spring. To spring a keyed number, right-click its field and choose Add Spring.",
            "Each object, bone or number can have one spring, and a rig can have many. Click the eye in a spring's header to mute it, and compare the motion with and without it. Muting needs no bake.",
        ],
    ),
    "Deal": Page(
        about=[
            "Flies objects along arcs into a layout.",
            "Each object flies along an arc that is fitted to its trip, and lands exactly in place and on time. Gather is a deal with the Stack layout.",
        ],
        task="Deal, flip and gather",
        steps=[
            "In the Motion tab, click Deck, or select your own objects. The cards are enlarged to suit the view. For life size, set Scale to 1 in the redo panel.",
            "Go to the frame on which the deal should start, and click Deal.",
            "In the redo panel, set Layout to Hands.",
            "Click Flip. The cards turn over once the deal has finished.",
            "Click Gather, and play. The cards end in a stack.",
        ],
        tips=[
            "Each move adds an empty and selects it. For these buttons, selecting that empty is the same as selecting the move's objects, so you can click them one after another. To retune a move later, select its empty.",
            "A clicked Deal, Flip or Gather takes three seconds at most, and less if the scene ends sooner. Deal lays more than eight objects out as a grid, and throws a single one to the side.",
        ],
    ),
    "Flip": Page(
        about=[
            "Turns objects over.",
            "Each object makes a half turn, and lifts so that it clears the table. The end of each turn is an event. If a flip from an older file has no events, bake it once.",
        ],
        task="Deal, flip and gather",
        steps=[
            "In the Motion tab, click Deck, or select your own objects. The cards are enlarged to suit the view. For life size, set Scale to 1 in the redo panel.",
            "Go to the frame on which the deal should start, and click Deal.",
            "In the redo panel, set Layout to Hands.",
            "Click Flip. The cards turn over once the deal has finished.",
            "Click Gather, and play. The cards end in a stack.",
        ],
        tips=[
            "Each move adds an empty and selects it. For these buttons, selecting that empty is the same as selecting the move's objects, so you can click them one after another. To retune a move later, select its empty.",
            "A clicked Deal, Flip or Gather takes three seconds at most, and less if the scene ends sooner. Deal lays more than eight objects out as a grid, and throws a single one to the side.",
        ],
    ),
    "Animate": Page(
        about=[
            "Brings objects in to where they stand, or takes them out, one after another.",
            "Animate In brings each object from an offset, a turn and a size to where it stands. Animate Out takes it from where it stands to those. Your own keys keep playing underneath.",
        ],
        task="Drop a title in",
        steps=[
            "Select a text. In the Motion tab, click Split Text.",
            "Click Animate In, and play. The letters drop in one after another, and overshoot.",
            "Under Presets, try Pop In, Slide In or Spin In.",
            "Go to the frame on which the title should leave, and click Animate Out.",
            "To retype the title, select any letter and change Text. The moves follow.",
        ],
        tips=[
            "For a move's button, selecting the empty of a split text is the same as selecting its letters.",
        ],
    ),
    "Split Text": Page(
        about=[
            "Makes an object for each character, word or line of a text, which you can still retype.",
            "Split Text makes one mesh object for each character, word or line, in reading order. Spaces are left out, and a dot or an accent stays with its letter. The letters look as the text does, with its font, kerning, bevel, modifiers and materials.",
        ],
        task="Drop a title in",
        steps=[
            "Select a text. In the Motion tab, click Split Text.",
            "Click Animate In, and play. The letters drop in one after another, and overshoot.",
            "Under Presets, try Pop In, Slide In or Spin In.",
            "Go to the frame on which the title should leave, and click Animate Out.",
            "To retype the title, select any letter and change Text. The moves follow.",
        ],
        tips=[
            "For a move's button, selecting the empty of a split text is the same as selecting its letters.",
        ],
    ),
    "Burst": Page(
        about=[
            "A burst throws particles at each of its events. An event is a time and a place. The particles' flight comes from a formula, so nothing is simulated and they do not collide.",
        ],
        task="Throw confetti",
        steps=[
            "Deselect everything. Put the 3D cursor where the confetti should start, and go to the right frame.",
            "In the Motion tab, click Burst. Its size suits the view. If the cursor is hidden inside an object, the burst starts on top of that.",
            "In the redo panel, set Look to Confetti.",
            "Play, and adjust Count, Speed and Size.",
            "For another burst, move the cursor, change the frame, and click + beside the list of events.",
        ],
        tips=[
            "To get a burst wherever a dealt card lands, select the deal's empty before you click Burst.",
        ],
    ),
    "Explode": Page(
        about=[
            "An explosion replaces your object, the source, with pieces. The source is hidden, and otherwise unchanged. One slider, Progress, drives the pieces: at 0 the object is whole, and at 1 it is blown apart. Nothing is simulated, so you can run Progress forward or backward, at any speed. For pieces that collide and pile up, use Shatter.",
        ],
        task="Blow up a mesh",
        steps=[
            "Select a mesh in Object Mode.",
            "In the Motion tab, click Explode.",
            "Play. Progress is already keyed over two seconds, from the current frame.",
            "For solid chunks, set Pieces to Solid Cells.",
            "Adjust Distance and Spin. To change the timing, move the Progress keys of the new empty.",
        ],
        tips=[
            "There are three buttons:",
            "Explode: Breaks each selected mesh into its faces. A text, a curve or a mesh of over 600 faces breaks into 120 clusters.",
            "Assemble: Makes each one fly together: a text letter by letter, and a mesh in clusters.",
            "Exploded View: Takes the selected objects apart as one assembly. A single object comes apart into its loose parts, or else into faces or clusters. If nothing is selected, it uses the active collection.",
        ],
    ),
    "Shatter": Page(
        about=[
            "A shatter breaks your object, the source, into solid pieces that fall, tumble and pile up. The source plays as you animated it until it breaks. The pieces are ordinary objects with plain keys, so your file gets no rigid-body world and no cache. For pieces that one slider moves, see Explosions.",
        ],
        task="Break something",
        steps=[
            "Select a mesh, a text or a rig. To have it hit, also select the object that moves through it.",
            "In the Motion tab, click Shatter.",
            "Play. It breaks at the current frame, or when it is hit.",
            "Adjust Cells and Blast, or Impact > Reach. Or choose a preset, such as Glass or Wood.",
            "For dust, keep the new empty selected and click Burst. Then choose the preset Puff.",
        ],
        tips=[
            "To edit the source, go to a frame before it breaks. If both of two selected objects move, the active one breaks.",
        ],
    ),
    "Walk": Page(
        about=[
            "A walk moves a first-person camera, the eye, as a game would. The walker bumps into walls, climbs stairs, jumps and rides lifts. Each recording, or take, stores what you pressed and how you moved the mouse. When you change the scenery or a setting, the walk is worked out again from those inputs.",
        ],
        task="Record a walk",
        steps=[
            "Make sure that the scene has a floor. Put the 3D cursor on it, and deselect everything.",
            "Go to the frame on which the walk should start.",
            "In the Motion tab, click Record Walk. A new camera stands at the cursor.",
            "Walk with W, A, S and D, and look around with the mouse. Recording starts with your first key press or click.",
            "Press Enter to keep the take, and play it. Raise Smoothing for a steadier camera.",
        ],
        tips=[
            "To walk with a camera of your own, select it or look through it before you click.",
            "W, A, S, D or the arrow keys: Walk.",
            "Shift: Runs.",
            "Space: Jumps.",
            "Mouse: Looks around. Set the sensitivity of each axis under Record Walk Options.",
            "R, or Undo: Starts the take again.",
            "Enter, or leaving the window: Keeps the take.",
            "Esc, right-click: Cancels.",
            "You can change the keys.",
            "To walk without recording, select a camera and a curve, and click Walk a Path. It strolls along the curve, and waits for doors. Add cues under Directing to make it pause or look at something.",
        ],
    ),
}
