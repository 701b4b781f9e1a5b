import pytest
from PIL import Image

from sceneprobe.errors import SceneprobeError
from tests.scenes.samples import blotches, photograph, read, staged_phrases, things, write, zipped

BOX = (10, 20, 30, 40)
NAMES = {"data.yaml": "train: /gone/images\nnc: 2\nnames: [cat, dog]\n"}
YOLO_BOX = "1 0.125 0.4 0.15 0.4\n"
CVAT = '<annotations><meta/><image name="1.jpg" width="200" height="100">{}</image></annotations>'
VOC = (
    "<annotation><filename>{}</filename><size><width>{}</width><height>{}</height></size><object><name>{}</name>"
    "<bndbox><xmin>{}</xmin><ymin>{}</ymin><xmax>{}</xmax><ymax>{}</ymax></bndbox></object></annotation>"
)


def labelme(*shapes):
    return {"imagePath": "..\\1.jpg", "shapes": [{"label": "dog"} | shape for shape in shapes]}


def coco(*images, size=(200, 100), **top):
    """Each image is its file name and its marks, and each mark a class, a bbox and further fields."""
    names = list(dict.fromkeys(mark[0] for _, marks in images for mark in marks))
    return {
        "images": [
            {"id": n, "file_name": name, "width": size[0], "height": size[1]} for n, (name, _) in enumerate(images)
        ],
        "categories": [{"id": number, "name": name} for number, name in enumerate(names)],
        "annotations": [
            {"image_id": number, "category_id": names.index(name), "bbox": box} | dict(*more)
            for number, (_, marks) in enumerate(images)
            for name, box, *more in marks
        ],
    } | top


ONE_DOG = {
    "yolo": NAMES | {"labels/1.txt": YOLO_BOX},
    "yolo after training": NAMES | {"labels/1.txt": YOLO_BOX, "runs/detect/p/labels/1.txt": YOLO_BOX, "todo.txt": "x"},
    "yolo outline": {"classes.txt": "cat\r\ndog\r\n", "1.txt": "1 0.05 0.2 0.2 0.3 0.1 0.6"},
    "yolo pose": {"a.yml": "kpt_shape: [1, 3]\nnames:\n  0: no\n  1: dog", "labels/1.txt": YOLO_BOX[:-1] + " .1 .3 2"},
    "yolo decimal commas": NAMES | {"labels/1.txt": YOLO_BOX.replace(".", ",")},
    "labelme": {"1.json": labelme({"points": [[40, 60], [10, 20]], "shape_type": "rectangle"})},
    "labelme pieces": {
        "1.json": labelme(*({"points": p, "group_id": 1} for p in ([[10, 20], [15, 30]], [[30, 30], [40, 60]])))
    },
    "cvat": {"a.xml": CVAT.format('<box label="dog" xtl="10" ytl="20" xbr="40" ybr="60"/>')},
    "cvat turned": {"a.xml": CVAT.format('<box label="dog" xtl="5" ytl="25" xbr="45" ybr="55" rotation="90"/>')},
    "cvat outline": {"a.xml": CVAT.format('<polygon label="dog" points="10,20;40,30;20,60"/>')},
    "cvat mask": {"a.xml": CVAT.format('<mask label="dog" rle="1" left="10" top="20" width="30" height="40"/>')},
    "cvat ellipse": {"a.xml": CVAT.format('<ellipse label="dog" cx="25" cy="40" rx="15" ry="20"/>')},
    "cvat in shares": {"a.xml": CVAT.format('<box label="dog" xtl=".05" ytl=".2" xbr=".2" ybr=".6"/>')},
    "cvat with an unopened image": {
        "a.xml": CVAT.format('<polygon label="dog" points="10,20;40,60"/></image><image name="2.jpg">')
    },
    "yolo from Label Studio": NAMES
    | {"labels/1.txt": YOLO_BOX, "labels/2.txt": "", "notes.json": {"info": {"contributor": "Label Studio"}}},
    "box-table with a rejected row": {"a.csv": "image,class,x,y,w,h,qa\n1,dog,10,20,30,40,ok\n1,cat,9,9,9,9,rejected"},
    "box-table of two annotators": {"a.csv": "image,class,x,y,w,h,rater\n1,dog,10,20,30,40,a\n1,dog,14,24,30,40,b"},
    "voc": {"1.xml": VOC.format("old name.jpg", 0, 0, "dog", 10, 20, 40, 60)},
    "voc of a wrong size": {"1.xml": VOC.format("1.jpg", 20, 20, "dog", 10, 20, 40, 60)},
    "box-table": {"a.csv": "filename,width,height,class,xmin,ymin,xmax,ymax\n1.jpg,200,100,dog,10,20,40,60\n"},
    "box-table of sizes": {"a.csv": "Image;Label;x;y;width;height\n1.jpg;dog;10;20;30;40\n"},
    "box-table of centres": {"a.csv": "image_id,label,cx,cy,w,h\n1,dog,0.125,0.4,0.15,0.4\n"},
    "box-table of one cell": {"a.csv": 'file,class_id,class_name,bbox\n1.jpg,7,dog,"[10, 20, 30, 40]"\n'},
    "box-table without headings": {"a.csv": "1.jpg,10,20,40,60,dog\n"},
    "coco in shares": {"a.json": coco(("1.jpg", [("dog", (0.05, 0.2, 0.15, 0.4))]))},
    "coco from Label Studio": {"a.json": coco(("/data/local-files/?d=images%2F1.jpg", [("dog", BOX)]))},
    "coco labelled twice": {"a.json": coco(("1.jpg", [("dog", BOX)]), ("1.jpg", [("dog", (12, 21, 29, 41))]))},
}


@pytest.mark.parametrize("kind", ONE_DOG)
def test_every_tool_gives_the_same_dog(tmp_path, kind):
    photograph(tmp_path / "images/1.jpg")
    source, scenes = read(write(tmp_path, ONE_DOG[kind]))
    (scene,) = scenes.values()
    assert things(scene) == [("dog", pytest.approx(BOX), [])]
    assert (source.format, scene.path, scene.width, scene.height) == (kind.split()[0], "1.jpg", 200, 100)


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"labels/1.txt": YOLO_BOX}, "Put data.yaml or classes.txt"),
        (NAMES | {"labels/1.txt": YOLO_BOX + "2 .5 .5 .1 .1"}, r"1\.txt, line 2: class 2 is not among the 2"),
        (NAMES | {"labels/1.txt": "1 25 40 30 40"}, "line 1: 25 is no share"),
        (NAMES | {"labels/1.txt": "1 .5 .5 .1 nan"}, "line 1: nan is no share"),
        (NAMES | {"labels/1.txt": "1 .5 .5 .1 .1 .9"}, "predictions"),
        (NAMES | {"labels/1.txt": "dog .5 .5 .1 .1"}, "line 1: not a class number"),
        (NAMES | {"labels/1.txt": YOLO_BOX, "classes.txt": "dog\ncat"}, "names other classes"),
        (NAMES, "no annotations lie beside it"),
        ({"kitti/1.txt": "Car 0 0 -1.5 10 20 40 60"}, "not in any known format"),
        ({"masks/1.png": b"\0"}, "nothing names its classes"),
        ({"list.txt": "1.jpg 10,20,40,60,0"}, "not in any known format"),
        ({"output.manifest": "{}"}, "no format that can be read"),
        ({"a.csv": "image,class,xmin,ymin,xmax\n1,dog,1,2,3"}, 'row 1: no "ymax" column'),
        ({"a.csv": "image,class,x1,y1,x2,y2\n" + "1,dog,90,50,30,40\n" * 3}, "row 2: .* a width and a height"),
        ({"a.json": coco(("1.jpg", [("dog", BOX, {"score": n / 9}) for n in (1, 8)]))}, "predictions"),
        ({"1.json": labelme(*({"points": [[1, 2], [9, 9]], "score": n / 9} for n in (1, 8)))}, "predictions"),
        ({"labels.tfrecord": b"\0"}, "no format that can be read"),
        ({"1.json": {"regions": []}, "2.json": labelme()}, r"1\.json: not in the format labelme"),
        ({"a.csv": "image,class,x,y,w,h,score\n1,dog,1,2,3,4,0.4"}, "row 2: .* prediction"),
        ({"a.csv": "image,class,xmin,ymin,xmax,ymax\n" + "1,dog,300,20,400,60\n" * 3}, "images were resized"),
        ({"a.json": coco(("1.jpg", [("dog", (n, n, 40, 40)) for n in range(60)]), size=(400, 200))}, "percentages"),
        ({"1.xml": VOC.format("1.jpg", 100, 200, "dog", 10, 20, 40, 60)}, "another shape than listed"),
    ],
)
def test_annotations_that_are_not_understood_are_refused(tmp_path, files, message):
    photograph(tmp_path / "images/1.jpg")
    with pytest.raises(SceneprobeError, match=message):
        staged_phrases(write(tmp_path, files))


def yolo_export():
    """Every part numbers its images from 1. The test's second photograph is a copy of one in train."""
    files = dict(NAMES)
    for name, seed in {"train/1": 1, "train/2": 2, "valid/1": 3, "test/1": 4, "test/2": 2, "test/3": 5}.items():
        part, number = name.split("/")
        files[f"{part}/images/{number}.ppm"] = b"P6 120 90 255\n" + blotches(seed).resize((120, 90)).tobytes()
        files[f"{part}/labels/{number}.txt"] = YOLO_BOX * (part == "test")
    files["test/images/2.ppm"] = files["test/images/2.ppm"][:-1] + b"\0"
    del files["test/labels/3.txt"]
    return files


@pytest.mark.parametrize("given", ["pets", "pets/data.yaml", "pets.zip"])
def test_a_yolo_export_is_one_data_set_whose_own_test_can_be_chosen(tmp_path, workspace, given):
    write(tmp_path / "pets", yolo_export())
    write(tmp_path, {"pets.zip": zipped(yolo_export())})
    source, scenes = read(tmp_path / given, workspace=workspace)
    assert (source.name, source.subsets) == ("pets", {"train": 2, "valid": 1, "test": 2})
    assert {scene.path for scene in scenes.values() if scene.entities} == {"test/images/1.ppm", "test/images/2.ppm"}
    assert source.notes["left out photographs that have no label file, which nobody may have labelled"] == 1
    source, scenes = read(tmp_path / given, subset="test", workspace=workspace)
    assert (source.name, [scene.path for scene in scenes.values()]) == ("pets-test", ["test/images/1.ppm"])


def test_subsets_come_from_lists_and_columns_too(tmp_path):
    files = {f"Annotations/{n}.xml": VOC.format(f"{n}.jpg", 200, 100, "dog", 1, 2, 3, 4) for n in "ab"}
    write(tmp_path / "voc", files | {"ImageSets/Main/train.txt": "a\n", "ImageSets/Main/val.txt": "b\n"})
    write(tmp_path, {"t.csv": "image,class,x,y,w,h,split\na,dog,1,2,3,4,train\nb,dog,1,2,3,4,val\n"})
    assert [list(read(tmp_path / name, subset="valid")[1]) for name in ("voc", "t.csv")] == [["b"], ["b"]]
    with pytest.raises(SceneprobeError, match=r"no subset test\. It has: train, valid"):
        read(tmp_path / "voc", subset="test")


def test_lists_do_not_mix_subsets_whose_images_are_numbered_alike(tmp_path):
    table = "image,class,x,y,w,h\ntrain/1.jpg,dog,1,2,3,4\nval/1.jpg,cat,1,2,3,4\n"
    write(tmp_path, {"boxes.csv": table, "train.txt": "train/1.jpg\n", "val.txt": "val/1.jpg\n"})
    found = [read(tmp_path, subset=subset)[1].values() for subset in ("train", "valid")]
    assert [[scene.entities[0].name for scene in scenes] for scenes in found] == [["dog"], ["cat"]]


def test_a_voc_file_is_about_the_photograph_of_its_own_name(tmp_path):
    for number, name in enumerate(("dog", "cat")):
        photograph(
            write(tmp_path, {f"{number}.xml": VOC.format(f"{1 - number}.jpg", 200, 100, name, 1, 2, 3, 4)})
            / f"{number}.jpg"
        )
    assert {scene.path: scene.entities[0].name for scene in read(tmp_path)[1].values()} == {
        "0.jpg": "dog",
        "1.jpg": "cat",
    }


def test_corners_in_a_coco_file_are_told_by_their_fit_or_their_areas(tmp_path):
    far = [("dog", (150, 20 + n, 190, 90)) for n in range(3)]
    near = [("dog", (10, 20 + n, 40, 60), {"area": 30 * (40 - n)}) for n in range(3)]
    for marks, box in ((far, (150, 20, 40, 70)), (near, BOX)):
        assert read(write(tmp_path, {"a.json": coco(("1.jpg", marks))}))[1]["1"].entities[0].box == box


def test_label_studio_draws_on_the_upright_picture_and_lists_unlabelled_tasks(tmp_path):
    photograph(tmp_path / "1.jpg", orientation=6)
    file = coco(("1.jpg", [("dog", BOX)]), ("2.jpg", []), info={"contributor": "Label Studio"})
    (scene,) = read(write(tmp_path, {"a.json": file}))[1].values()
    assert (scene.width, scene.height, scene.entities[0].box) == (100, 200, BOX)


def test_an_image_whose_two_labellings_disagree_is_left_out(tmp_path):
    file = coco(("1.jpg", [("dog", BOX)]), ("1.jpg", [("dog", BOX), ("cat", BOX)]), ("2.jpg", [("dog", BOX)]))
    assert list(read(write(tmp_path, {"a.json": file}))[1]) == ["2"]


def test_a_mask_is_one_thing_and_stuff_is_several(tmp_path):
    mask = {"iscrowd": 1, "segmentation": {"counts": [1]}, "attributes": {"occluded": False}}
    file = coco(("1.jpg", [("dog", BOX, mask), ("tree", BOX)]))
    file["categories"][1]["isthing"] = 0
    assert [entity.group for entity in read(write(tmp_path, {"a.json": file}))[1]["1"].entities] == [False, True]


def test_only_attributes_of_the_whole_thing_are_kept_and_the_others_are_reported(tmp_path):
    skipped = {"door_color": "blue", "door": "open", "annotator": "ann", "label_id": "5f45", "type": "sedan"}
    skipped |= {"verified": True, "status": "checked", "has_trailer": True, "upper": "red", "urgency": "high"}
    car = ("car", BOX, {"attributes": skipped | {"car_color": "red", "isDamaged": True}})
    file = coco(("1.jpg", [car, ("person", BOX, {"attributes": {"has_helmet": "yes"}})]))
    source, scenes = read(write(tmp_path, {"a.json": file}))
    assert [words for _, _, words in things(scenes["1"])] == [["red", "damaged"], ["wearing a helmet"]]
    assert {note.split('"')[1] for note in source.notes if "attribute" in note} == set(skipped)


def test_a_crowd_is_several_under_any_name_and_a_field_that_is_not_read_is_reported(tmp_path):
    marks = [("dog", BOX, more) for more in ({"ignore": 1}, {"attributes": {"isCrowd": "true"}}, {"color": "red"})]
    files = {
        "a.json": coco(("1.jpg", marks)),
        "b.csv": "image,class,x,y,w,h,IsGroupOf\n1,dog,1,2,3,4,1\n1,cat,1,2,3,4,0",
    }
    (source, scenes), (_, rows) = (read(write(tmp_path, files) / name) for name in files)
    assert [each.group for each in scenes["1"].entities + rows["1"].entities] == [True, True, False, True, False]
    assert any('"color"' in note for note in source.notes)


def test_yolo_lines_of_a_box_and_points_are_told_from_outlines(tmp_path):
    for rest, box in (("0.7 0.6 0.75 0.8", (0.6, 0.5, 0.2, 0.4)), ("0.2 0.9 0.7 0.9", (0.2, 0.4, 0.5, 0.5))):
        line = f"1 0.7 0.7 0.2 0.4 {rest}\n"
        scenes = read(write(tmp_path, NAMES | {"labels/1.txt": line * 3}))[1]
        assert scenes["1"].entities[0].box == pytest.approx([1024 * number for number in box])


def test_yolo_takes_no_class_names_from_outside_its_data_set(tmp_path):
    write(tmp_path, NAMES | {"other/labels/1.txt": YOLO_BOX, "train/labels/1.txt": YOLO_BOX})
    assert read(tmp_path / "train")[0].classes == ["cat", "dog"]
    with pytest.raises(SceneprobeError, match=r"Put data\.yaml"):
        read(tmp_path / "other")


def test_cvats_subsets_tell_its_images_apart_and_its_tags_are_no_classes(tmp_path):
    box = '<box label="dog" xtl="10" ytl="20" xbr="40" ybr="60"/>'
    images = "".join(f'<image name="1.jpg" subset="{name}">{box}</image>' for name in ("Train", "Test"))
    meta = "<meta><task><labels><label><name>bird</name><type>tag</type></label></labels></task></meta>"
    source, scenes = read(write(tmp_path, {"a.xml": f"<annotations>{meta}{images}</annotations>"}))
    assert (len(scenes), source.subsets, source.classes) == (2, {"train": 1, "test": 1}, ["dog"])


def test_lvis_is_complete_only_where_its_lists_say(tmp_path):
    file = coco(("1.jpg", [("dog", BOX), ("horse", BOX)]), ("2.jpg", [("mouse_(computer_equipment)", BOX)]))
    file["images"][0] |= {"neg_category_ids": [2], "not_exhaustive_category_ids": [1]}
    file["images"][1] |= {"neg_category_ids": [], "not_exhaustive_category_ids": []}
    tables, _ = staged_phrases(write(tmp_path, {"a.json": file}))
    declared = tables["declared"].join(tables["images"], left_on="subject", right_on="id")
    assert sorted(declared.select("name", "object").rows()) == [("1", "dog"), ("1", "mouse"), ("2", "mouse")]
    assert tables["complete"].is_empty()
    assert tables["entities"].filter(plural=True)["name"].to_list() == ["horse"]


@pytest.mark.parametrize(("per_image", "complete"), [(("dog",), []), (("dog", "cat"), ["cat", "dog"])])
def test_coco_is_complete_only_in_the_classes_that_were_not_cut_out(tmp_path, per_image, complete):
    file = coco(
        *((f"{n}.jpg", [(name, BOX) for name in per_image]) for n in range(10)), info={"url": "cocodataset.org"}
    )
    file["categories"] += [{"id": 90 - n, "name": f"a{n}" if n else "toothbrush"} for n in range(80 - len(per_image))]
    assert staged_phrases(write(tmp_path, {"a.json": file}))[0]["complete"]["object"].to_list() == complete


def test_unicode_spellings_of_one_name_are_one_image_and_one_class(tmp_path):
    rows = "image,class,x,y,w,h\ncaf\xe9.jpg,cr\xeape,1,2,30,40\ncafe\u0301.jpg,cre\u0302pe,90,2,30,40\n"
    photograph(write(tmp_path, {"a.csv": rows}) / "cafe\u0301.jpg")
    tables, phrases = staged_phrases(tmp_path, exhaustive=True)
    assert tables["images"]["path"].null_count() == 0
    assert [phrase[2::3] for phrase in phrases if phrase[1] == "counts"] == [("cr\xeape", 2)]


def test_marks_in_a_persons_box_describe_them_and_marks_in_none_are_not_counted_as_people(tmp_path):
    marks = [("Person", (0, 0, 40, 100)), ("NO-Hardhat", (10, 0, 20, 20)), ("Safety Vest", (5, 25, 30, 40))]
    marks += [("Hardhat", (110, 0, 20, 20)), ("NO-Safety Vest", (105, 25, 30, 40))]
    tables, phrases = staged_phrases(write(tmp_path, {"a.json": coco(("1.jpg", marks))}), exhaustive=True)
    worn = tables["attributes"].join(tables["entities"], left_on="subject", right_on="id").sort("x", "object")
    assert worn.filter(worn["name"].str.starts_with("person")).select("name", "x", "object").rows() == [
        ("person", 0, "not wearing a hard hat"),
        ("person", 0, "wearing a safety vest"),
        ("person (inferred)", 105, "not wearing a safety vest"),
        ("person (inferred)", 110, "wearing a hard hat"),
    ]
    assert [phrase[-1] for phrase in phrases if phrase[1:3] == ("counts", "person")] == [1]
    assert sum("/no-hardhat@10,0,20,20" in key for key in tables["entities"]["key"]) == 1


@pytest.mark.parametrize(("second", "values"), [("Gloves", ["wearing gloves"]), ("NO-Gloves", [])])
def test_two_marks_of_one_garment_describe_a_person_if_they_agree(tmp_path, second, values):
    marks = [("Person", (0, 0, 60, 100)), ("Gloves", (2, 50, 10, 10)), (second, (45, 50, 10, 10))]
    marks.append(("NO-Gloves", (150, 50, 10, 10)))  # Without this class, `Gloves` would name things and not wearers.
    tables, _ = staged_phrases(write(tmp_path, {"a.json": coco(("1.jpg", marks))}), exhaustive=True)
    worn = tables["attributes"].join(tables["entities"], left_on="subject", right_on="id")
    assert worn.filter(name="person")["object"].to_list() == values


def test_a_class_list_names_the_numbers_in_a_table_of_boxes(tmp_path):
    rows = "image,class_id,xmin,ymin,xmax,ymax\n1.jpg,0,10,20,40,60\n1.jpg,1,110,20,140,60\n"
    tables, _ = staged_phrases(write(tmp_path, {"a.csv": rows, "classes.txt": "cat\ndog\n"}))
    assert tables["entities"].sort("x")["name"].to_list() == ["cat", "dog"]


def test_pixels_of_small_photographs_are_not_taken_for_percentages(tmp_path):
    rows = "image,class,xmin,ymin,xmax,ymax\n" + "".join(f"{n}.jpg,dog,{n},{n},{60 + n},70\n" for n in range(25))
    folder = write(tmp_path, {"a.csv": rows})
    for number in range(25):
        Image.new("RGB", (96, 96), (10 * number, 0, 0)).save(folder / f"{number}.jpg")
    assert sorted(staged_phrases(folder)[0]["entities"]["x"]) == list(range(25))


def test_a_noun_is_not_complete_while_an_unused_class_may_hold_some_of_it(tmp_path):
    file = coco(("1.jpg", [("traffic-light-red", BOX), ("traffic-light-2", BOX), ("car", BOX)]))
    assert staged_phrases(write(tmp_path, {"a.json": file}), exhaustive=True)[0]["complete"].rows() == [("car",)]
